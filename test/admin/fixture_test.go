// Package admin tests the admin API, the control of a running source, and the metrics.
package admin

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"http_loader/internal/admin"
	"http_loader/internal/secret"
	"http_loader/test/harness"
	"http_loader/test/rig"
)

func TestMain(m *testing.M) { harness.Main(m) }

const sources = "/api/v1/sources"

// A desk is a rig whose sources can be reached through the admin API.
type desk struct {
	*rig.Rig
	hub   admin.Hub
	token secret.Text
}

func run(t *testing.T, test func(d *desk)) {
	t.Parallel()
	rig.Run(t, func(r *rig.Rig) { test(&desk{Rig: r}) })
}

func (d *desk) start(name string, keys rig.Keys) *rig.Source {
	d.Helper()
	s := d.Start(keys.With(rig.Keys{"alias": name}))
	remove, err := d.hub.Add(s.Poller, slog.New(slog.DiscardHandler))
	d.Must(err)
	d.Cleanup(remove)
	return s
}

// call makes a request such as "GET /healthz", with headers given as name, value, name, value.
func (d *desk) call(line, body string, header ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(line, " ")
	request := httptest.NewRequestWithContext(d.Context(), method, "http://127.0.0.1:2021"+path, strings.NewReader(body))
	for i := 0; i < len(header); i += 2 {
		if request.Header.Set(header[i], header[i+1]); header[i] == "Host" {
			request.Host = header[i+1]
		}
	}
	answer := httptest.NewRecorder()
	d.hub.Handler(d.token).ServeHTTP(answer, request)
	synctest.Wait()
	return answer
}

// want returns the body of an answer that must have a status.
func (d *desk) want(status int, line, body string, header ...string) string {
	d.Helper()
	answer := d.call(line, body, header...)
	if answer.Code != status {
		d.Errorf("%s %q: got %d %s, want %d", line, header, answer.Code, answer.Body, status)
	}
	return answer.Body.String()
}

func (d *desk) get(path string) string {
	d.Helper()
	return d.want(http.StatusOK, "GET "+path, "")
}

func (d *desk) order(name, action string) {
	d.Helper()
	d.want(http.StatusOK, "POST "+sources+"/"+name+"/"+action, "")
}

func (d *desk) summary(name string) (s admin.Summary) {
	d.Helper()
	d.Must(json.Unmarshal([]byte(d.get(sources+"/"+name)), &s))
	return s
}

// metric returns the value of a series, named without the namespace.
func (d *desk) metric(series string) float64 {
	d.Helper()
	for line := range strings.Lines(d.get("/metrics")) {
		if text, ok := strings.CutPrefix(line, "http_loader_"+series+" "); ok {
			value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			d.Must(err)
			return value
		}
	}
	d.Fatalf("there is no series %s", series)
	return 0
}

func (d *desk) contains(text string, parts ...string) {
	d.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			d.Errorf("%q is not in %s", part, text)
		}
	}
}

// A feed is an API of events numbered from 1, in pages of five.
type feed struct{ total atomic.Int64 }

// feed serves one at host, and returns the keys of a source that reads it.
func (d *desk) feed(host string, events int64) (*feed, rig.Keys) {
	f := &feed{}
	f.total.Store(events)
	d.Serve(host, f)
	return f, cursorKeys(host)
}

func cursorKeys(host string) rig.Keys {
	return rig.Keys{
		"url": "http://" + host + "/events", "records": ".items", "pagination": "cursor", "cursor_path": ".next",
		"cursor_param": "after", "has_more_path": ".more", "pull_interval": "1m", "jitter": "0s",
	}
}

func (f *feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	after, _ := strconv.ParseInt(r.URL.Query().Get("after"), 10, 64) // none is 0
	total := f.total.Load()
	last := max(after, min(after+5, total))
	var items []string
	for n := after + 1; n <= last; n++ {
		items = append(items, fmt.Sprintf(`{"n":%d}`, n))
	}
	rig.JSON(fmt.Sprintf(`{"items":[%s],"next":"%d","more":%t}`, strings.Join(items, ","), last, last < total))(w, r)
}

func upTo(last int) (all []string) {
	for n := 1; n <= last; n++ {
		all = append(all, strconv.Itoa(n))
	}
	return all
}
