package vendors

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A call is one request, with the simulator locked.
type call struct {
	*http.Request
	*Simulator
	content []byte
	query   url.Values
	now     time.Time

	out    http.Header
	status int
	// resumed says that it came with a cursor, and midway that a fault may strike it.
	resumed, midway bool
	slow            bool // its search times out
}

// A refusal ends a call, as a panic.
type refusal struct {
	status        int
	code, message string
	body          any // in place of the API's usual one
	// blameless says that a correct client meets it too.
	blameless bool
}

func (r refusal) document(api API) any {
	switch {
	case r.body != nil:
		return r.body
	case api.failure != nil:
		return api.failure(r.status, r.code, r.message)
	}
	return object{"message": r.message}
}

func (c *call) harsh() bool { return c.reading == Harsh }

// either returns what holds under the call's reading.
func either[T any](c *call, kind, harsh T) T {
	if c.harsh() {
		return harsh
	}
	return kind
}

// require refuses the call with a 400 unless a condition holds.
func require(holds bool, format string, args ...any) {
	if !holds {
		panic(refusal{status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)})
	}
}

func (c *call) refuseCursor() {
	r := c.api.badCursor
	r.status, r.message, r.blameless = cmp.Or(r.status, http.StatusBadRequest), "the cursor is not valid", true
	panic(r)
}

// tooMany throttles a call. Any headers, given as name and value, say until when.
func (c *call) tooMany(status int, code string, header ...string) {
	for pair := range slices.Chunk(header, 2) {
		c.out.Set(pair[0], pair[1])
		c.told = true
	}
	panic(refusal{status: status, code: code, message: "rate limit exceeded", blameless: true})
}

// retryAfter is the usual way to throttle.
func retryAfter(c *call, until time.Time) {
	c.tooMany(http.StatusTooManyRequests, "", "Retry-After", c.secondsTo(until))
}

func (c *call) secondsTo(t time.Time) string {
	return strconv.Itoa(int(math.Ceil(t.Sub(c.now).Seconds())))
}

// epochOf rounds up, as a client must not come back early.
func epochOf(t time.Time, unit time.Duration) string {
	return strconv.FormatInt((t.UnixNano()+int64(unit)-1)/int64(unit), 10)
}

// origin is what the client calls the server.
func (c *call) origin() string {
	if c.TLS != nil {
		return "https://" + c.Host
	}
	return "http://" + c.Host
}

// link returns a path with the call's query, in which names are set to values, or removed for "".
func (c *call) link(path string, changes ...string) string {
	query := c.URL.Query()
	for pair := range slices.Chunk(changes, 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return path + "?" + query.Encode()
}

// params are those of a query, or the members of a JSON body by their dotted paths.
type params map[string]any

// params returns the query, and refuses a name that is not known or stands twice.
func (c *call) params(known string) params {
	p := params{}
	for name, values := range c.query {
		require(len(values) == 1, "%s is given twice", name)
		p[name] = queryValue(values[0])
	}
	return p.only(known)
}

// A queryValue may be read as text or as a number, which a member of a body may not.
type queryValue string

// fields returns the body, and refuses a member that is not known.
func (c *call) fields(known string) params {
	require(strings.Contains(c.Header.Get("Content-Type"), "json"), "the content type is not JSON")
	decoder := json.NewDecoder(bytes.NewReader(c.content))
	decoder.UseNumber()
	var body object
	require(decoder.Decode(&body) == nil, "the body is not a JSON object")
	p := params{}
	p.flatten("", body)
	return p.only(known)
}

func (p params) flatten(path string, value any) {
	switch value := value.(type) {
	case nil:
	case object:
		for name, member := range value {
			p.flatten(path+"."+name, member)
		}
	case []any:
		for i, element := range value {
			p.flatten(path+"."+strconv.Itoa(i), element)
		}
	default:
		p[path[1:]] = value
	}
}

func (p params) only(known string) params {
	for name := range p {
		require(slices.Contains(strings.Fields(known), name), "%s is not known", name)
	}
	return p
}

func (p params) has(name string) bool { return p[name] != nil }

func (p params) need(names ...string) {
	for _, name := range names {
		require(p.has(name), "%s is required", name)
	}
}

func (p params) text(name string) string {
	_, isNumber := p[name].(json.Number)
	require(!isNumber, "%s must be a string", name)
	if !p.has(name) {
		return ""
	}
	return fmt.Sprint(p[name])
}

// choice returns one of the options, of which the first is the default.
func (p params) choice(name string, options ...string) string {
	chosen := cmp.Or(p.text(name), options[0])
	require(slices.Contains(options, chosen), "%s must be one of %q", name, options)
	return chosen
}

// number returns a whole number from 1 to most, or unset.
func (p params) number(name string, unset, most int) int {
	if !p.has(name) {
		return unset
	}
	_, isString := p[name].(string)
	n, err := strconv.Atoi(fmt.Sprint(p[name]))
	require(!isString && err == nil && n >= 1 && n <= most, "%s must be a number from 1 to %d", name, most)
	return n
}

// time returns a time in RFC 3339, or unset.
func (p params) time(name string, unset time.Time) time.Time {
	if !p.has(name) {
		return unset
	}
	return parseTime(time.RFC3339, p.text(name))
}

// epoch returns a count of units from 1970, or unset.
func (p params) epoch(name string, unit time.Duration, unset time.Time) time.Time {
	if !p.has(name) {
		return unset
	}
	return time.Unix(0, int64(p.number(name, 0, int(math.MaxInt64/unit)))*int64(unit))
}

func parseTime(layout, text string) time.Time {
	t, err := time.Parse(layout, text)
	require(err == nil, "%q is not a time like %s", text, layout)
	return t
}

// match returns the groups of a pattern that a whole text must fit.
func match(pattern *regexp.Regexp, text string) []string {
	groups := pattern.FindStringSubmatch(text)
	require(groups != nil && groups[0] == text, "cannot parse %q", text)
	return groups[1:]
}

const day = 24 * time.Hour

func (c *call) ago(d time.Duration) time.Time { return c.now.Add(-d) }

// never stands for a bound that was not given.
var never time.Time
