package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"http_loader/test/harness"
)

// Every canary starts with this, and goes on with characters that get escaped.
const canary = "Canary7Qz"

var canaries = map[string]string{
	"HEADER": canary + "+head/er", "QUERY": canary + "+que/ry", "USER": canary + "-user", "BODY": canary + "+bo/dy",
}

func wantNoCanary(t *testing.T, where, text string) {
	t.Helper()
	spellings := []string{canary}
	for offset := range 3 { // base64 has a spelling for each alignment
		encoded := base64.RawStdEncoding.EncodeToString([]byte("..."[:offset] + canary))
		spellings = append(spellings, encoded[4:len(encoded)-1])
	}
	for _, spelling := range spellings {
		if i := strings.Index(text, spelling); i >= 0 {
			t.Errorf("a secret is in %s: %q", where, text[max(0, i-200):min(len(text), i+60)])
		}
	}
}

// An eavesdropper is a second server, which keeps what it is sent.
type eavesdropper struct {
	mu    sync.Mutex
	heard string
}

func (e *eavesdropper) serve(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.heard += string(dump)
	w.WriteHeader(http.StatusNotFound)
}

func (e *eavesdropper) text() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.heard
}

// secretive returns an input that sends a canary in every way.
func secretive(l *harness.Ledger) keys {
	origin := strings.Replace(l.URL, "://", "://reader:{{secrets.USER}}@", 1)
	return l.Input().With(keys{
		"url":    "{{with nextLink .Response.Header}}{{.}}{{else}}" + origin + "/?after={{default 0 .Response.Body.next}}&key={{secrets.QUERY}}{{end}}",
		"header": "X-Key: {{secrets.HEADER}}",
		"body":   `{"password":"{{secrets.BODY}}"}`,
		"skip":   `{{log .Request.URL .Request.Header .Request.Body}}{{ge .Response.StatusCode 400}}`,
	})
}

func echo(w http.ResponseWriter, r *http.Request) {
	dump, _ := httputil.DumpRequest(r, true)
	query, _ := url.QueryUnescape(r.URL.RawQuery)
	http.Error(w, query+" "+string(dump), http.StatusUnauthorized)
}

func TestSecretsStayOutOfLogsRecordsAndState(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		var other eavesdropper
		otherURL, dir := harness.Serve(t, other.serve), t.TempDir()
		r := newRig(t, h, nil)
		r.Service = keys{"log_level": "debug"}
		for name, value := range canaries {
			r.Env = append(r.Env, name+"="+value)
		}
		add := func(name string, second http.HandlerFunc, more func(*harness.Ledger) keys) {
			l := harness.NewLedger(t, harness.Book{Name: name, Events: 120})
			l.SetFault(answerAfter(50, second))
			r.Inputs = append(r.Inputs, secretive(l).With(more(l)).With(keys{"data_dir": dir}))
		}
		with := func(more keys) func(*harness.Ledger) keys { return func(*harness.Ledger) keys { return more } }
		closed := harness.NewReceiver(t)
		closed.Set(harness.Down)
		add("refused", nil, with(keys{"url": fmt.Sprintf("http://u:{{secrets.USER}}@127.0.0.1:%d/?key={{secrets.QUERY}}", closed.Output("")["port"])}))
		add("echo", echo, with(nil))
		add("template", echo, with(keys{"stop": `{{fail (printf "%v %v" .Request.Header secrets.BODY)}}`}))
		add("redirect", func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, otherURL+"/redirected", http.StatusTemporaryRedirect)
		}, with(keys{"body": nil}))
		add("link", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", "<"+otherURL+`/linked>; rel="next"`)
			_, _ = io.WriteString(w, `{"items":[]}`)
		}, with(keys{"body": nil}))
		add("token", echo, func(l *harness.Ledger) keys {
			defer l.SetFault(answerAfter(50, echo))
			return requireOAuth2(t, canary+"-client", canary+"-token", l)
		})

		p := r.start()
		for _, input := range r.Inputs {
			p.AwaitLog(fmt.Sprintf(":%s]", input["alias"]), "the position holds")
		}
		p.Stop()
		if heard := other.text(); !strings.Contains(heard, "/redirected") || !strings.Contains(heard, "/linked") {
			t.Errorf("the other server heard only:\n%s", heard)
		}
		wantNoCanary(t, "the log", p.Log())
		wantNoCanary(t, "the records", fmt.Sprint(r.receiver.Records()))
		wantNoCanary(t, "what the other server heard", other.text())
		for _, input := range r.Inputs {
			state, err := os.ReadFile(filepath.Join(dir, fmt.Sprint(input["alias"], ".http_loader.db")))
			must(t, err)
			wantNoCanary(t, "a state file", string(state))
		}
	})
}
