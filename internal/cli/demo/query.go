package demo

import (
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"strconv"
)

const (
	defaultLimit = 20
	maxLimit     = 1000
	maxPosition  = 1 << 40 // far beyond any stream, and small enough to multiply by a limit
)

// A query is one request for events, with the means to turn its parameters into spans.
type query struct {
	*params
	request *http.Request
	stream  stream
	count   int // how many events there were when the request came
}

func (q *query) limit() int { return q.number("limit", defaultLimit, 1, maxLimit) }

// position reads a parameter that counts up from first, and gives how far it has got.
func (q *query) position(name string, first int) int {
	return q.number(name, first, first, maxPosition) - first
}

func (q *query) all() span { return span{0, q.count} }

// since gives the events from the time in the named parameter on, and all of them without it.
func (q *query) since(name string) span {
	t, _ := q.time(name)
	return span{q.stream.before(t, q.count), q.count}
}

// within gives the events between two time parameters. The range is open without the second.
func (q *query) within(from, to string) span {
	q.require(from)
	events := q.since(from)
	if end, given := q.time(to); given {
		if start, _ := q.time(from); end.Before(start) {
			q.failf("%s is before %s", to, from)
		}
		return between(events.first, q.stream.before(end, q.count))
	}
	return events
}

// with encodes the request's parameters, with one set to n.
func (q *query) with(name string, n int) string {
	values := maps.Clone(q.values)
	values.Set(name, strconv.Itoa(n))
	return values.Encode()
}

// follow gives a page of the endless log, and a URL that goes on from it even when it is empty.
func (q *query) follow() (events span, next string) {
	events = between(max(q.since("since").first, q.position("start", 0)), q.count).take(q.limit())
	u := url.URL{Scheme: "http", Host: q.request.Host, Path: q.request.URL.Path, RawQuery: q.with("start", events.end)}
	if q.request.TLS != nil {
		u.Scheme = "https"
	}
	return events, u.String()
}

// bookmarkPosition is the parameter that a bookmark adds to those of the request that it continues.
const bookmarkPosition = "at"

// bookmarked gives the page of a time range that lies at an offset, and an opaque bookmark for the
// next page, or nil at the last.
func (q *query) bookmarked(offset int) (events span, bookmark *string) {
	matches := q.within("from", "to")
	events = matches.skip(offset).take(q.limit())
	if events.end >= matches.end {
		return events, nil
	}
	return events, new(base64.RawURLEncoding.EncodeToString([]byte(q.with(bookmarkPosition, offset+events.size()))))
}

// openBookmark takes the named parameter out of the query, and returns the parameters and the
// offset that it holds. They are nil and 0 when it is not given.
func (q *query) openBookmark(name string) (earlier url.Values, offset int) {
	text, given := q.text(name)
	if !given {
		return nil, 0
	}
	q.values.Del(name)
	data, decodeErr := base64.RawURLEncoding.DecodeString(text)
	earlier, parseErr := url.ParseQuery(string(data))
	at, numberErr := strconv.ParseUint(earlier.Get(bookmarkPosition), 10, 40)
	if errors.Join(decodeErr, parseErr, numberErr) != nil {
		q.failf("%s is not one that this API gave out", name)
	}
	earlier.Del(bookmarkPosition)
	return earlier, int(at)
}
