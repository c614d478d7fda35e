package httpclient

import (
	"errors"
	"net/url"
	"strings"
)

// queryToSign parses a query whole. URL.Query would drop a parameter that it cannot read, and the AWS
// signer would then send the request without it.
func queryToSign(u *url.URL) (url.Values, error) {
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, ";", "%3B"))
	if err != nil {
		return nil, errors.New("the query cannot be signed, as it has a % that starts no escape")
	}
	return query, nil
}
