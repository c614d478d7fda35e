package admin

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// The first reads as words, so only the environment tells that it is a secret. The second stands in the
// config, as it does after an env block or @SET.
const (
	fromEnvironment = "quiet-canary-path"
	fromConfig      = "x7Kq92mZpL4vB8nR3tYw6Hd1"
)

// hookAPI has one event on each of three pages, under a path that holds a secret. Its links repeat the
// request, and so does its error, which it gives for the third page until it is mended.
type hookAPI struct {
	secret string
	mended atomic.Bool
}

func (h *hookAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page, _ := strconv.Atoi(r.URL.Query().Get("page")) // none is 0
	body, _ := io.ReadAll(r.Body)
	switch {
	case r.URL.Path != "/v1/"+h.secret+"/events", page == 2 && !h.mended.Load():
		http.Error(w, fmt.Sprint("cannot serve ", r.URL, r.Header, string(body)), http.StatusBadGateway)
	case page > 2:
		fmt.Fprint(w, `{"items":[]}`)
	default:
		fmt.Fprintf(w, `{"items":[{"page":%d}],"next":"%s?page=%d"}`, page, r.URL.Path, page+1)
	}
}

func filesIn(t *testing.T, dir string) string {
	var all bytes.Buffer
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var content []byte
			content, err = os.ReadFile(path)
			all.Write(content)
		}
		return err
	}))
	return all.String()
}

func TestAVariableInARequestIsShownNowhere(t *testing.T) {
	harness.Each(t, func(t *testing.T, host harness.Host) {
		for way, value := range map[string]string{"environment": fromEnvironment, "set": fromConfig} {
			t.Run(way, func(t *testing.T) {
				t.Parallel()
				testVariable(t, host, value)
			})
		}
	})
}

func testVariable(t *testing.T, host harness.Host, value string) {
	api := &hookAPI{secret: value}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	address, receiver, dataDir, recordDir := servers.FreeAddress(t), harness.NewReceiver(t), t.TempDir(), t.TempDir()
	written := "${HOOK}"
	if !host.Real {
		written = value // the stand-in expands nothing
	}
	pipeline := harness.Pipeline{
		Classic: true,
		Service: harness.Keys{"flush": "0.2", "grace": 1, "log_level": "debug"},
		Inputs: []harness.Keys{{
			"name": "http_loader", "alias": "a", "url": server.URL + "/v1/" + written + "/events?q=" + written,
			"header": "X-Feed: " + written, "body": "feed=" + written, "records": ".items", "envelope": "on",
			"pagination": "next_url", "next_url_path": ".next", "data_dir": dataDir, "record_dir": recordDir, "admin_listen": address,
		}},
		Outputs: []harness.Keys{receiver.Output("*")},
		Env:     []string{"VERSION=v1", "KIND=events", "SERVER=" + server.URL},
	}
	switch {
	case value == fromEnvironment:
		pipeline.Env = append(pipeline.Env, "HOOK="+value)
	case host.Real:
		pipeline.Service["\n@SET"] = "HOOK=" + value // at the start of a line
	}
	p := host.Start(t, pipeline)
	p.AwaitLog(server.URL+"/v1/***/events", "502")
	p.Await("the third page to be the position", func() bool {
		return strings.Contains(ask(t, address, "GET "+a+"/state"), "/v1/***/events?page=2")
	})
	shown := map[string]string{}
	for _, path := range []string{sources, a, a + "/config", a + "/state", a + "/export", "/metrics"} {
		shown[path] = ask(t, address, "GET "+path)
	}
	p.Stop()
	shown["the first log"] = p.Log()

	api.mended.Store(true)
	p = host.Start(t, pipeline)
	p.Await("the saved link to be followed", func() bool { return len(receiver.Records()) >= 3 })
	p.Stop()
	shown["the log"], shown["the records"] = p.Log(), fmt.Sprint(receiver.Records())
	shown["the state"], shown["the recording"] = filesIn(t, dataDir), filesIn(t, recordDir)
	for where, text := range shown {
		if text == "" || strings.Contains(text, value) {
			t.Errorf("%s is empty, or holds the secret:\n%.3000q", where, text)
		}
	}
	if len(receiver.Records()) != 3 || !strings.Contains(shown["the records"], server.URL+"/v1/***/events") {
		t.Errorf("want three records with their endpoint, got %s", shown["the records"])
	}
}
