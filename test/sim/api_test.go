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
	// members are those of a page's body, and continues says that it is not the first.
	members          map[string]any
	continues, child bool
}

func refusal(status int, why string) answer {
	return answer{status: status, header: http.Header{}, body: why}
}

// send stands in for the client and the network.
func (s *simulation) send(ctx context.Context, r *httpclient.Request) (*http.Response, error) {
	d := s.roll(r.URL.RequestURI())
	var fault string
	var storm bool
	s.step("request", func() { s.requests, fault, storm = s.requests+1, s.fault(d), s.requests >= stormRequests })
	if storm {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	there, back := d.upTo(s.Latency/2), d.upTo(s.Latency/2)
	if err := sleep(ctx, there+time.Duration(d.IntN(1e6))); err != nil {
		return nil, err
	}
	var a answer
	switch fault {
	case "refused":
	case "throttled":
		a = refusal(http.StatusTooManyRequests, "slow down")
		a.header.Set("Retry-After", "7")
	case notReady:
		a = refusal(http.StatusAccepted, pick(d, "", "[]", `{"status":"running"}`))
	default: // the server has done its work, whatever comes of it
		a = s.answer(r.URL)
	}
	lied := false
	switch fault {
	case "", "refused", "throttled", notReady, "cut off":
	case "500":
		a.status = http.StatusInternalServerError
	case "short":
		a.body = a.body[:1+d.IntN(len(a.body)-1)]
	case "login page":
		a.status, a.body = http.StatusOK, `<!DOCTYPE html><html><body>Sign in</body></html>`
	default:
		text := s.tell(lie(fault), a)
		if lied = text != a.body; lied && lie(fault) != nullNode {
			a.status, a.header = http.StatusOK, http.Header{}
		}
		a.body = text
	}
	s.note("%s: %d %.12s %s", r.URL.RequestURI(), a.status, fault, a.body)
	s.step("response", func() {
		if fault != "" || a.status != http.StatusOK {
			s.failures++
		}
		if lied && !slices.Contains(loudLies, lie(fault)) {
			s.lies++
		}
	})
	if fault == "refused" {
		return nil, errors.New("connection refused")
	}
	var body io.Reader = strings.NewReader(a.body)
	if fault == "cut off" {
		body = io.MultiReader(io.LimitReader(body, d.Int64N(int64(len(a.body)))), iotest.ErrReader(io.ErrUnexpectedEOF))
	}
	if !s.NoDate {
		a.header.Set("Date", s.now().Format(http.TimeFormat))
	}
	return &http.Response{StatusCode: a.status, Header: a.header, Body: io.NopCloser(body), Request: &http.Request{URL: r.URL}}, sleep(ctx, back)
}

// fault returns what befalls a request, which may be a lie, or nothing.
func (s *simulation) fault(d dice) string {
	switch disturbed := !s.calm && d.Float64() < s.FaultRate; {
	case s.during(liesForEver):
		return string(s.lasting[liesForEver])
	case s.during(liesAWhile):
		return string(s.lasting[liesAWhile])
	case s.during(notReady):
		return notReady
	case disturbed && s.Twist == lying && !d.oneIn(4):
		return string(drawLie(d))
	case disturbed || s.during("outage"):
		return pick(d, "refused", "500", "throttled", "cut off", "short", string(loudLies[0]), "login page", notReady)
	}
	return ""
}

// now is the server's time.
func (w *world) now() time.Time { return w.present().Add(-w.Behind) }

// present is the time by a clock that is right.
func (w *world) present() time.Time { return time.Now().UTC().Add(-w.skew) }

func number(q url.Values, name string) int {
	n, _ := strconv.Atoi(q.Get(name)) // 0 when it is not there
	return n
}

func (w *world) expired(issued int64) bool {
	return w.CursorLife > 0 && w.present().Sub(time.Unix(issued, 0)) > w.CursorLife
}

func (s *simulation) answer(u *url.URL) answer {
	w, q := s.world, u.Query()
	if u.Path == "/items" {
		if signed := number(q, "signed"); signed > 0 && w.expired(int64(signed)) {
			return answer{status: http.StatusForbidden, header: http.Header{}, body: "the link has expired", child: true}
		}
		return answer{status: http.StatusOK, header: http.Header{}, body: `[{"n":` + strings.Join(q["n"], `},{"n":`) + `}]`, child: true}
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
	if w.Twist == scrolling {
		return s.scroll(q, since, until, c)
	}
	return w.page(q, w.find(q, since, until), c)
}

// scroll answers with the next of the events that were found for the first page. The server keeps the place.
func (s *simulation) scroll(q url.Values, since, until time.Time, c cursor) answer {
	s.mu.Lock()
	defer s.mu.Unlock()
	token := q.Get("cursor")
	if token == "" {
		c = cursor{count: s.roll(q.Encode()).IntN(1e9), issued: s.present().Unix()}
		token = fmt.Sprintf(cursorFormat, c.count, c.last, c.issued)
		s.scrolls[token] = s.find(q, since, until)
	}
	left := s.scrolls[token]
	size := min(len(left), s.pageSize(q, len(left)))
	s.scrolls[token] = left[size:]
	return s.write(q, left[:size], size < len(left), token, 0)
}

// find returns the events of a range, in the API's order.
func (w *world) find(q url.Values, since, until time.Time) (found []event) {
	present, filters := w.present(), q.Get("type") == "login"
	for _, e := range w.events {
		switch {
		case e.visible.After(present), w.Retention > 0 && present.Sub(e.at)-w.Behind > w.Retention:
		case e.filtered && filters, e.withheld && !w.reveals, !e.removed.IsZero() && e.removed.Before(present):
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

func (w *world) pageSize(q url.Values, all int) int {
	const unasked = 10
	if w.Style == "none" {
		return all
	}
	return cmp.Or(w.PageCap, number(q, "limit"), unasked)
}

func (w *world) page(q url.Values, found []event, c cursor) answer {
	from, limit := c.count, w.pageSize(q, len(found))
	switch {
	case w.numbered():
		from = number(q, "offset") + max(0, number(q, "page")-1)*limit
	case c.count > 0 && !w.CountingCursor:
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
	next := ""
	switch {
	case len(events) > 0 && !more && w.Twist == wrapping:
		next = fmt.Sprintf(cursorFormat, 0, 0, w.present().Unix())
	case len(events) > 0 && (more || w.Trails || w.resumes()):
		next = fmt.Sprintf(cursorFormat, c.count+len(events), events[len(events)-1].n, w.present().Unix())
	case w.resumes() && !w.Trails:
		next = q.Get("cursor")
	}
	a := w.write(q, events, more, next, len(found))
	a.continues = from > 0 && len(events) > 0 && !w.resumes()
	return a
}

// write returns the answer that has some events, and offers a cursor unless that is empty.
func (w *world) write(q url.Values, events []event, more bool, next string, total int) answer {
	body, header := map[string]any{}, http.Header{}
	switch {
	case len(events) > 0 || w.Idle == emptyList || w.Idle == wordedList:
		body["items"] = w.items(events)
	case w.Idle == nullList:
		body["items"] = nil
	}
	if len(events) == 0 && (w.Idle == wordedList || w.Idle == onlyWords) {
		body["message"] = "no events were found"
	}
	if w.Flagged {
		body["ok"] = true
	}
	if w.Total {
		body["total"] = total
	}
	if w.SaysMore {
		body["more"] = more
	}
	link := maps.Clone(q)
	link.Set("cursor", next)
	switch {
	case next == "":
	case w.Style == "cursor":
		body["cursor"] = next
	case w.Style == "next_url":
		body["next"] = "?" + link.Encode()
	case w.Style == "link":
		header.Set("Link", "</events?"+link.Encode()+`>; rel="next"`)
	}
	text, _ := json.Marshal(body) // it holds only plain values
	return answer{status: http.StatusOK, header: header, body: string(text), members: body}
}

func (w *world) items(events []event) []json.RawMessage {
	items, signed := []json.RawMessage{}, int64(0)
	if w.Children && w.IDs { // without ids, an item that changes would be another item
		signed = w.present().Unix()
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
