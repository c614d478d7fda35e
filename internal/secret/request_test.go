package secret

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func TestSensitive(t *testing.T) {
	for name := range strings.FieldsSeq("Authorization X-Auth-Token Cookie apiKey DD-API-KEY key client_secret password sig statuspage_api_key") {
		equal(t, name, Sensitive(name), true)
	}
	for name := range strings.FieldsSeq("Accept author pageToken next_token continuationToken nextPageKey sort_key authType token_type") {
		equal(t, name, Sensitive(name), false)
	}
}

func TestAddRequestFindsCredentialsByWhereTheyStand(t *testing.T) {
	for _, tc := range []struct {
		url, header, body string
		text, want        string
	}{
		{url: "https://ann:pass1@api.test/?api_key=key1&pageToken=page1", text: "ann pass1 key1 page1", want: "ann *** *** page1"},
		{url: "https://key1@api.test", text: "key1", want: "***"},
		{url: "https://key1:@api.test", text: "key1", want: "***"},
		{header: "Authorization: SSWS key1", text: "SSWS key1", want: "SSWS ***"},
		{header: "Authorization: Basic YW5uOnBhc3Mx", text: "YW5uOnBhc3Mx ann pass1", want: "*** ann ***"},
		{header: "Authorization: Basic a2V5MTpY", text: "key1 X", want: "*** X"},
		{header: "X-Auth-Token: key1; tenant=3", text: "key1 is wrong", want: "*** is wrong"},
		{header: "Cookie: a=key1; b=key2", text: "key1 key2", want: "*** ***"},
		{header: "Accept: json", text: "json", want: "json"},
		{body: `{"data":[{"apiToken":"key1","user":"ann"}]}`, text: "key1 ann", want: "*** ann"},
		{body: "user=ann&password=a%26b1", text: "ann a&b1", want: "ann ***"},
	} {
		u, _ := url.Parse(tc.url)
		name, value, _ := strings.Cut(tc.header, ": ")
		s := NewSet("")
		s.AddRequest("request", u, http.Header{name: {value}}, []byte(tc.body))
		equal(t, tc.url+tc.header+tc.body, s.Mask(tc.text), tc.want)
	}
}

func TestEndpoint(t *testing.T) {
	u, _ := url.Parse("https://ann:pw@api.test:8443/a%2Fb?sig=x#part")
	equal(t, "endpoint", Endpoint(u), "https://api.test:8443/a%2Fb")
}
