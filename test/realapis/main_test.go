// Package realapis runs the built plugin against APIs that we did not write, through a stop and a kill, and
// compares what arrives with what the server holds.
package realapis

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

func TestMain(m *testing.M) { harness.Main(m) }

type (
	keys   = harness.Keys
	object = map[string]any
)

// signIn is for the servers that have accounts.
var signIn = keys{"auth_basic_username": servers.User, "auth_basic_password": servers.Password}

// call makes a request that must succeed, and returns the answer. A body that is not bytes is sent as JSON.
func call(t *testing.T, method, url string, body any) []byte {
	t.Helper()
	content, raw := body.([]byte)
	if !raw && body != nil {
		content = encode(t, body)
	}
	request, err := http.NewRequestWithContext(t.Context(), method, url, bytes.NewReader(content))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(servers.User, servers.Password)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	if response.StatusCode >= http.StatusMultipleChoices {
		t.Fatalf("%s %s: %s\n%s", method, url, response.Status, answer)
	}
	return answer
}

func get[T any](t *testing.T, url string) (answer T) {
	t.Helper()
	must(t, json.Unmarshal(call(t, http.MethodGet, url, nil), &answer))
	return answer
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	content, err := json.Marshal(value)
	must(t, err)
	return content
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
