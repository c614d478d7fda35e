package httpclient

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
)

type roundTripFunc func(*http.Request) (*http.Response, error)

func (f roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// rewound returns a copy of a follower's request to change and send, with its body unread.
func rewound(req *http.Request) *http.Request {
	req = req.Clone(req.Context())
	req.Body, _ = req.GetBody() // the body is in memory
	return req
}

// bodyBytes returns the body of a follower's request, and leaves it unread.
func bodyBytes(req *http.Request) []byte {
	body, _ := req.GetBody() // the body is in memory
	content, _ := io.ReadAll(body)
	return content
}

// queryToSign parses a query whole. URL.Query would drop a parameter that it cannot read, and the AWS
// signer would then send the request without it.
func queryToSign(u *url.URL) (url.Values, error) {
	query, err := url.ParseQuery(strings.ReplaceAll(u.RawQuery, ";", "%3B"))
	if err != nil {
		return nil, errors.New("the query cannot be signed, as it has a % that starts no escape")
	}
	return query, nil
}
