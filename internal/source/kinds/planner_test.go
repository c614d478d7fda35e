package kinds

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/internal/config"
	"http_loader/internal/deadletter"
	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/source"
	"http_loader/storage"
)

// A driver takes a planner through its tasks, with no engine and no network.
type driver struct {
	*testing.T
	options source.Options
	planner source.Planner
	failed  source.Task // to be tried again
}

// An answer is what the server says to a request.
type answer struct {
	status     int
	body, link string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newDriver takes lines of "key value". A line "script …" has the text of the script.
func newDriver(t *testing.T, lines ...string) *driver {
	t.Helper()
	var in config.Input
	for _, line := range lines {
		key, value, _ := strings.Cut(line, " ")
		if key == "script" {
			path := filepath.Join(t.TempDir(), "hooks.js")
			must(t, os.WriteFile(path, []byte(value), 0o600))
			value = path
		}
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	log := slog.New(slog.DiscardHandler)
	c, err := Parse(in, log)
	must(t, err)
	first := &httpclient.Request{URL: &url.URL{Scheme: "http", Host: "api.test"}}
	d := &driver{T: t, options: source.Options{
		Evicted: func() uint32 { return 0 },
		Config:  c, First: first, Home: first.URL, Log: log, Encoding: decode.JSONLines, SpoolDir: t.TempDir(),
		Letters: new(deadletter.Queue), Lost: func(what string) { t.Errorf("lost: %s", what) },
		Seen: func(_ context.Context, ids []storage.ID) ([]uint32, error) { return make([]uint32, len(ids)), nil },
	}}
	d.restart(nil)
	return d
}

func (d *driver) restart(position []byte) {
	d.Helper()
	d.planner, _ = source.NewPlanners(d.options)
	d.failed = nil
	must(d.T, d.planner.Restore(position))
}

func (d *driver) position() []byte {
	d.Helper()
	position, err := d.planner.Position()()
	must(d.T, err)
	return position
}

func (d *driver) nextTask() source.Task {
	d.Helper()
	for task := d.failed; ; {
		if task != nil {
			return task
		}
		var wake time.Time
		var err error
		task, wake, err = d.planner.Next(d.Context())
		must(d.T, err)
		if task == nil {
			time.Sleep(time.Until(wake))
		}
	}
}

// step carries out the next task. It returns what was asked, the step and the step's records.
func (d *driver) step(a answer) (asked string, step source.Step, records int) {
	d.Helper()
	task := d.nextTask()
	fetch, err := task.Prepare(d.Context())
	must(d.T, err)
	reply := &source.Reply{SentAt: time.Now(), ReceivedAt: time.Now()}
	switch fetch := fetch.(type) {
	case source.Local:
		asked, reply.Err = fetch.Name, fetch.Run(d.Context())
	case source.HTTP:
		asked, reply.URL, reply.Status = fetch.Request.URL.RequestURI(), fetch.Request.URL, a.status
		reply.Header = http.Header{"Link": {a.link}}
		if !reply.IsError() {
			page, err := fetch.Reader.Read(d.Context(), strings.NewReader(a.body), decode.Origin{Status: a.status, Header: reply.Header})
			reply.Err = err
			if err == nil {
				reply.Page = *page
			}
		}
	}
	step = task.Finish(d.Context(), reply)
	defer step.Records.Close()
	d.failed = nil
	if step.Outcome == source.Retry {
		d.failed = task
	}
	return asked, step, step.Records.Len()
}

// pagers are the ways to page, with what each asks after firstPage.
var pagers = map[string]struct {
	keys   []string
	second string
}{
	"link":      {[]string{"url http://api.test/", "pagination link"}, "/linked"},
	"next_url":  {[]string{"url http://api.test/", "pagination next_url", "next_url_path .url"}, "/named"},
	"cursor":    {[]string{"url http://api.test/", "pagination cursor", "cursor_path .cursor", "cursor_param c"}, "/?c=a%26b"},
	"page":      {[]string{"url http://api.test/", "pagination page"}, "/?page=2"},
	"offset":    {[]string{"url http://api.test/", "pagination offset"}, "/?offset=2"},
	"templates": {[]string{"url http://api.test/{{with .Response}}{{.Body.step}}{{end}}"}, "/7"},
	"script":    {[]string{"url http://api.test/", "script function getNextPage(c, q, r) { return {url: '/s' + r.body.step} }"}, "/s7"},
}

var firstPage = answer{http.StatusOK, `{"items": [{"n": 1}, {"n": 2}], "url": "/named", "cursor": "a&b", "step": 7}`, `</linked>; rel="next"`}

func eachPager(t *testing.T, test func(d *driver, second string)) {
	for name, p := range pagers {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(newDriver(t, append(p.keys, "records .items")...), p.second) })
		})
	}
}

func TestAGoodPageMovesThePositionToTheNext(t *testing.T) {
	eachPager(t, func(d *driver, second string) {
		if _, step, records := d.step(firstPage); !step.Outcome.Succeeded() || !step.Moved || records != 2 {
			d.Fatalf("got %d records and %+v", records, step)
		}
		d.restart(d.position())
		if asked, _, _ := d.step(firstPage); asked != second {
			d.Errorf("after a restart it asked for %s, want %s", asked, second)
		}
	})
}

func TestAFailureKeepsThePosition(t *testing.T) {
	failures := []answer{
		{status: http.StatusServiceUnavailable}, {status: http.StatusTooManyRequests}, {status: http.StatusUnauthorized},
		{status: http.StatusOK, body: `{"items": [{"n": 3}`}, {status: http.StatusOK, body: `{"error": "busy"}`},
		{status: http.StatusOK, body: `<html>Sign in</html>`},
	}
	eachPager(t, func(d *driver, second string) {
		d.step(firstPage)
		before := d.position()
		for _, failure := range failures {
			asked, step, records := d.step(failure)
			if asked != second || step.Outcome != source.Retry || step.Err == nil || records > 0 {
				d.Errorf("%+v to %s gave %d records and %+v", failure, asked, records, step)
			}
			if after := d.position(); !bytes.Equal(after, before) {
				d.Errorf("%+v moved the position from %s to %s", failure, before, after)
			}
		}
	})
}

func TestPagesThatAreAllAlikeAreStuck(t *testing.T) {
	for name, keys := range map[string][]string{
		"page":   {"pagination page"},
		"offset": {"pagination offset"},
		"script": {"script function getNextPage(c, q) { return {url: q.url + 'x'} }"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t, append(keys, "url http://api.test/", "records .items")...)
			for page := 1; page <= source.MaxRepeats+1; page++ {
				if _, step, _ := d.step(firstPage); errors.Is(step.Err, source.ErrStuck) != (page > source.MaxRepeats) {
					t.Errorf("page %d gave %+v", page, step)
				}
			}
		})
	}
}

func TestABacklogIsAskedForInWindowsThatTouch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDriver(t, "url http://api.test/", "since_param from", "until_param to", "param_time_format unix",
			"start_from 150m", "window 1h", "delay 0s", "overlap 0s")
		var got, want []string
		start := time.Now().Add(-150 * time.Minute).Unix()
		for _, w := range [][2]int64{{0, 3600}, {3599, 7199}, {7198, 9000}} {
			asked, step, _ := d.step(answer{status: http.StatusOK, body: "[]"})
			got = append(got, fmt.Sprint(asked, step.Outcome == source.Wait))
			want = append(want, fmt.Sprint(fmt.Sprintf("/?from=%d&to=%d", start+w[0], start+w[1]), w[1] == 9000))
		}
		if !slices.Equal(got, want) || !d.planner.Watermark().Equal(time.Now()) {
			t.Errorf("got %q and the watermark %s, want %q", got, d.planner.Watermark(), want)
		}
	})
}

func TestAFileIsReadOnFromItsPosition(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.log")
	d := newDriver(t, "path "+path)
	poll := func(lines string) (total int) {
		must(t, os.WriteFile(path, []byte(lines), 0o600))
		for step := (source.Step{}); step.Outcome != source.Wait; {
			var records int
			_, step, records = d.step(answer{})
			must(t, step.Err)
			total += records
		}
		return total
	}
	first := poll("one\ntwo\n")
	d.restart(d.position())
	if second := poll("one\ntwo\nthree\n"); first != 2 || second != 1 {
		t.Errorf("the polls gave %d and %d records", first, second)
	}
}
