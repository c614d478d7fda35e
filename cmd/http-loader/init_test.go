package main

import (
	"errors"
	"io"
	"net/http/httptest"
	"strings"
	"testing"

	"http_loader/internal/cli/demo"
)

func TestInitsFlags(t *testing.T) {
	api := httptest.NewServer(demo.New(demo.Options{Backlog: 6}))
	defer api.Close()
	for _, c := range []struct {
		args, want string
		failure    bool
	}{
		{args: "/v1/link --bearer demo-token", want: "auth_bearer_token: '{{secrets.AUTH_BEARER_TOKEN}}'"},
		{args: "/v1/pages -X GET -u demo-token: -H Accept:*/*", want: "auth_basic_username: '{{secrets.AUTH_BASIC_USERNAME}}'"},
		{args: `/v1/search --bearer demo-token -d {"range":{"from":"2020-01-01T00:00:00Z"}}`, want: "since_param: range.from"},
		{
			args: "/v1/since --client-id demo-client --client-secret demo-secret --scopes audit.read --token-url " + api.URL + "/oauth/token",
			want: "oauth2_scopes: audit.read",
		},
		{args: "/v1/link", want: "401", failure: true},
		{args: "/v1/link --set demo-token", want: "key=value"},
		{args: "/v1/link --set timeout=soon", want: "key timeout"},
	} {
		var out strings.Builder
		cmd := initCommand()
		cmd.SilenceUsage = true
		cmd.SetArgs(strings.Fields("--set rate_limit=0 " + api.URL + c.args))
		cmd.SetOut(&out)
		cmd.SetErr(io.Discard)
		err := cmd.ExecuteContext(t.Context())
		if err != nil {
			out.WriteString(err.Error())
		}
		text := out.String()
		if _, failed := errors.AsType[failure](err); failed != c.failure || !strings.Contains(text, c.want) {
			t.Errorf("init %s: want %q, and a failure: %t; got:\n%s", c.args, c.want, c.failure, text)
		}
		if !c.failure && (strings.Contains(text, demo.Token) || strings.Contains(text, demo.ClientSecret)) {
			t.Errorf("init %s prints a secret:\n%s", c.args, text)
		}
	}
}
