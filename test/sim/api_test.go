package sim_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing/iotest"
	"time"

	"http_loader/internal/httpclient"
)

// An answer is a response before any fault has had its say.
type answer struct {
	status int
	header http.Header
	body   string
}

func refusal(status int, why string) answer { return answer{status, http.Header{}, why} }

// send stands in for the client and the network.
func (s *simulation) send(ctx context.Context, r *httpclient.Request) (*http.Response, error) {
	d := s.roll(r.URL.RequestURI())
	var disturbed, down bool
	s.step("request", func() { s.requests, disturbed, down = s.requests+1, !s.calm, s.during("outage") })
	there, back := d.upTo(s.Latency/2), d.upTo(s.Latency/2)
	if err := sleep(ctx, there+time.Duration(d.IntN(1e6))); err != nil {
		return nil, err
	}
	a := s.answer(r.URL)
	a.header.Set("Date", s.now().Format(http.TimeFormat))
	var body io.Reader = strings.NewReader(a.body)
	fault := ""
	if down || disturbed && d.Float64() < s.FaultRate {
		fault = pick(d, "refused", "500", "throttled", "cut off", "short", "error in a 200", "login page")
	}
	s.note("%s: %d %s %s", r.URL.RequestURI(), a.status, fault, a.body)
	s.step("response", func() {
		if fault != "" || a.status != http.StatusOK {
			s.failures++
		}
	})
	switch fault {
	case "refused":
		return nil, errors.New("connection refused")
	case "500":
		a.status = http.StatusInternalServerError
	case "throttled":
		a.status = http.StatusTooManyRequests
		a.header.Set("Retry-After", "7")
	case "cut off":
		body = io.MultiReader(io.LimitReader(body, d.Int64N(int64(len(a.body)))), iotest.ErrReader(io.ErrUnexpectedEOF))
	case "short":
		body = io.LimitReader(body, 1+d.Int64N(int64(len(a.body)-1)))
	case "error in a 200":
		a.status, body = http.StatusOK, strings.NewReader(`{"error":"busy","items":[]}`)
	case "login page":
		a.status, body = http.StatusOK, strings.NewReader(`<!DOCTYPE html><html><body>Sign in</body></html>`)
	}
	return &http.Response{StatusCode: a.status, Header: a.header, Body: io.NopCloser(body), Request: &http.Request{URL: r.URL}}, sleep(ctx, back)
}

// now is the server's time.
func (w *world) now() time.Time { return time.Now().UTC().Add(-w.Behind) }

func number(q url.Values, name string) int {
	n, _ := strconv.Atoi(q.Get(name)) // 0 when it is not there
	return n
}

func (w *world) expired(issued int64) bool {
	return w.CursorLife > 0 && time.Since(time.Unix(issued, 0)) > w.CursorLife
}

func (w *world) answer(u *url.URL) answer {
	q := u.Query()
	if u.Path == "/items" {
		if signed := number(q, "signed"); signed > 0 && w.expired(int64(signed)) {
			return refusal(http.StatusForbidden, "the link has expired")
		}
		return answer{http.StatusOK, http.Header{}, `[{"n":` + strings.Join(q["n"], `},{"n":`) + `}]`}
	}
	since, _ := time.Parse(layouts[w.Step], q.Get("since")) // zero when it is not there
	until, _ := time.Parse(layouts[w.Step], q.Get("until"))
	var c cursor
	_, _ = fmt.Sscanf(q.Get("cursor"), cursorFormat, &c.count, &c.last, &c.issued)
	switch {
	case w.RefusesOld && w.now().Sub(since) > w.Retention && (w.Kind != resumed || !q.Has("cursor")):
		return refusal(http.StatusBadRequest, "the range is too old")
	case q.Has("cursor") && w.expired(c.issued):
		return refusal(http.StatusGone, "the cursor has expired")
	}
	return w.page(q, w.find(since, until), c)
}

// find returns the events of a range, in the API's order.
func (w *world) find(since, until time.Time) (found []event) {
	for _, e := range w.events {
		switch {
		case e.visible.After(time.Now()), w.Retention > 0 && w.now().Sub(e.at) > w.Retention:
		case e.at.Before(since), w.SinceExclusive && e.at.Equal(since):
		case !until.IsZero() && e.at.After(until), w.UntilExclusive && e.at.Equal(until):
		default:
			found = append(found, e)
		}
	}
	slices.SortFunc(found, w.compare)
	return found
}

func (w *world) compare(a, b event) int {
	if w.NewestFirst {
		a, b = b, a
	}
	if w.resumes() {
		return a.n - b.n
	}
	return cmp.Or(a.at.Compare(b.at), a.n-b.n)
}

// A cursor names the last event that was given, and how many were.
type cursor struct {
	count, last int
	issued      int64
}

const cursorFormat = "%d+%d/%d"

func (w *world) page(q url.Values, found []event, c cursor) answer {
	from, limit := c.count, cmp.Or(number(q, "limit"), len(found))
	switch {
	case w.numbered():
		from = number(q, "offset") + max(0, number(q, "page")-1)*limit
	case q.Has("cursor") && !w.CountingCursor:
		from = len(found)
		if i := slices.IndexFunc(found, func(e event) bool { return w.compare(e, w.events[c.last]) > 0 }); i >= 0 {
			from = i
		}
	}
	from = min(from, len(found))
	if given := from; w.Cap > 0 {
		if !w.numbered() {
			given = c.count
		}
		found = found[:min(len(found), from+max(0, w.Cap-given))]
	}
	events := found[from:min(from+limit, len(found))]
	more := from+len(events) < len(found)
	body, header := map[string]any{"items": w.items(events), "more": more}, http.Header{}

	next := ""
	if len(events) > 0 && (more || w.Trails || w.resumes()) {
		next = fmt.Sprintf(cursorFormat, c.count+len(events), events[len(events)-1].n, time.Now().Unix())
	} else if w.resumes() && !w.Trails {
		next = q.Get("cursor")
	}
	if next != "" && !w.numbered() && w.Style != "none" {
		link := maps.Clone(q)
		link.Set("cursor", next)
		body["cursor"], body["next"] = next, "?"+link.Encode()
		header.Set("Link", "</events?"+link.Encode()+`>; rel="next"`)
	}
	text, _ := json.Marshal(body) // it holds only plain values
	return answer{http.StatusOK, header, string(text)}
}

func (w *world) items(events []event) []json.RawMessage {
	items, signed := []json.RawMessage{}, int64(0)
	if w.Children && w.IDs { // without ids, an item that changes would be another item
		signed = time.Now().Unix()
	}
	for _, e := range events {
		items = append(items, fmt.Appendf(nil, `{"n":%d,"at":%d,"signed":%d}`, e.n, e.at.UnixMilli(), signed))
	}
	return items
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
