package upgrade

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	pageSize = 3
	apiKey   = "key-of-the-api-7391"
)

// epoch is when the API's history begins. Event n is n hours later.
var epoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

type event struct {
	N    int       `json:"n"`
	Time time.Time `json:"time"`
}

func eventNumber(n int) event { return event{N: n, Time: epoch.Add(time.Duration(n) * time.Hour)} }

// An api is http://api.test, which the command reaches by using the api as its proxy. The state names its
// server by a hash of scheme, host and port, so these must be the same in every run.
type api struct {
	events   int // it has the events from 1 to this
	failFrom int // a response that would hold this event or a later one fails; 0 for none
	// refreshToken is the only one that it takes. It always gives out "rotated".
	refreshToken string

	mu       sync.Mutex
	requests []string
}

func (a *api) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.requests = append(a.requests, r.URL.RequestURI())
	switch r.URL.Path {
	case "/subscribe":
		fmt.Fprint(w, "{}")
	case "/token":
		if r.PostFormValue("refresh_token") != a.refreshToken {
			http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
			return
		}
		a.refreshToken = "rotated"
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"access_token": "access-token", "refresh_token": "rotated", "expires_in": 3600}`)
	case "/event":
		a.reply(w, []event{eventNumber(number(r, "n"))}, nil)
	case "/index": // never fails, unlike the events that it lists
		items, next := a.page(r)
		_ = json.NewEncoder(w).Encode(map[string]any{"items": items, "next": next})
	case "/events":
		items, next := a.page(r)
		if next != nil {
			w.Header().Set("Link", fmt.Sprintf(`</events?after=%d&key=%s>; rel="next"`, *next, r.FormValue("key")))
		}
		a.reply(w, items, next)
	default:
		http.NotFound(w, r)
	}
}

func (a *api) reply(w http.ResponseWriter, items []event, next *int) {
	if a.failFrom > 0 && len(items) > 0 && items[len(items)-1].N >= a.failFrom {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"items": items, "next": next})
}

// page returns the events that a request asks for, and the cursor after them if there are any. With the
// parameter "repeat", a page starts with the event before it, which only the saved ids keep from coming twice.
func (a *api) page(r *http.Request) (items []event, next *int) {
	after := max(number(r, "after"), number(r, "offset"), (number(r, "page")-1)*pageSize)
	from, _ := time.Parse(time.RFC3339, r.FormValue("from")) // a bound that is absent is zero
	to, _ := time.Parse(time.RFC3339, r.FormValue("to"))
	items = []event{}
	for n := after + 1; n <= a.events && len(items) < pageSize; n++ {
		if e := eventNumber(n); !e.Time.Before(from) && (to.IsZero() || !e.Time.After(to)) {
			items, next = append(items, e), &e.N
		}
	}
	if r.Form.Has("repeat") && after > 0 && len(items) > 0 {
		items = append([]event{eventNumber(after)}, items...)
	}
	return items, next
}

func number(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.FormValue(name)) // one that is absent is 0
	return n
}

func (a *api) received() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.requests
}

// logLines returns events as the lines of a file.
func logLines(first, last int) []byte {
	var lines []byte
	for n := first; n <= last; n++ {
		lines = fmt.Appendf(lines, `{"n": %d, "message": %q}`+"\n", n, strings.Repeat("x", 500))
	}
	return lines
}
