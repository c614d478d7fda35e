package demo

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

// A client talks to an API with an event each minute from 10:30 to 11:59, and each second after noon.
type client struct {
	t       *testing.T
	handler http.Handler
	now     time.Time
	header  http.Header
}

func newClient(t *testing.T) *client {
	c := &client{t: t, now: noon, header: http.Header{"Authorization": {"Bearer " + Token}, "Content-Type": {"application/json"}}}
	c.handler = New(Options{Backlog: 90, Every: time.Second, Now: func() time.Time { return c.now }})
	return c
}

// An answer has the fields of every endpoint.
type answer struct {
	Events, Hits []Event
	Next, Error  string
	Total        int
	Paging       struct{ Cursor string }
	PageKey      string `json:"page_key"`
	AccessToken  string `json:"access_token"`

	status int
	header http.Header
}

// ask sends a GET, or a POST when there is a body.
func (c *client) ask(target, body string) answer {
	c.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	r, w := httptest.NewRequest(method, target, strings.NewReader(body)), httptest.NewRecorder()
	r.Header = c.header
	c.handler.ServeHTTP(w, r)
	a := answer{status: w.Code, header: w.Header()}
	var into any = &a
	if strings.HasPrefix(w.Body.String(), "[") {
		into = &a.Events
	}
	if err := json.Unmarshal(w.Body.Bytes(), into); err != nil {
		c.t.Fatalf("%s: %v in %s", target, err, w.Body)
	}
	return a
}

func (c *client) logIn() {
	cookie, _, _ := strings.Cut(c.ask("/login", `{"api_key":"demo-api-key"}`).header.Get("Set-Cookie"), ";")
	c.header.Set("Cookie", cookie)
}

func (c *client) askToken(form string) answer {
	c.header.Set("Content-Type", "application/x-www-form-urlencoded")
	return c.ask("/oauth/token", form)
}

func wantEvents(t *testing.T, events []Event, first, end int) {
	t.Helper()
	var got, want []string
	for _, e := range events {
		got = append(got, e.ID)
	}
	for n := first; n < end; n++ {
		want = append(want, ID(n))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func wantRefusal(t *testing.T, a answer, status int, reason string) {
	t.Helper()
	if a.status != status || !strings.Contains(a.Error, reason) {
		t.Errorf("got %d %q, want %d %q", a.status, a.Error, status, reason)
	}
}

func TestEvents(t *testing.T) {
	c := newClient(t)
	c.now = noon.Add(1500 * time.Millisecond)
	events := c.ask("/v1/pages?limit=1000", "").Events
	wantEvents(t, events, 0, 91)
	if want := (Event{"evt-000000", "2030-01-02T10:30:00.000Z", "user-5@example.com", "session.start", "app-3", "203.0.113.15"}); events[0] != want {
		t.Errorf("got %v, want %v", events[0], want)
	}
	if got, want := events[89].Time+" "+events[90].Time, "2030-01-02T11:59:00.000Z 2030-01-02T12:00:01.000Z"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestStreamWithoutBacklogOrGrowth(t *testing.T) {
	c := newClient(t)
	for o, want := range map[*Options]int{{}: 0, {Backlog: 7}: 7, {Backlog: -1, Every: time.Minute}: 3} {
		c.now, o.Now = noon, func() time.Time { return c.now }
		c.handler, c.now = New(*o), noon.Add(3*time.Minute)
		wantEvents(t, c.ask("/v1/next-url", "").Events, 0, want)
	}
}

func TestPrintedTimeFindsItsEvent(t *testing.T) {
	c := newClient(t)
	c.handler = New(Options{Backlog: 4_999_999})
	e := c.ask("/v1/pages?limit=1&page=4000001", "").Events[0]
	wantEvents(t, c.ask("/v1/next-url?limit=1&since="+e.Time, "").Events, 4_000_000, 4_000_001)
}

func TestFollowingResumes(t *testing.T) {
	for path, next := range map[string]func(answer) string{
		"/v1/next-url": func(a answer) string { return a.Next },
		"/v1/link":     func(a answer) string { return strings.TrimSuffix(a.header.Get("Link")[1:], `>; rel="next"`) },
	} {
		c, target := newClient(t), "http://127.0.0.1:8787"+path+"?limit=25&since=2030-01-02T11:30:00Z"
		step := func(first, end int) {
			a := c.ask(target, "")
			wantEvents(t, a.Events, first, end)
			if target = next(a); !strings.HasPrefix(target, "http://127.0.0.1:8787"+path+"?") {
				t.Fatalf("the next URL is %q", target)
			}
		}
		step(60, 85)
		step(85, 90)
		step(90, 90)
		c.now = noon.Add(2 * time.Second)
		step(90, 92)
	}
}

func TestPageNumbers(t *testing.T) {
	c := newClient(t)
	wantEvents(t, c.ask("/v1/pages", "").Events, 0, 20)
	wantEvents(t, c.ask("/v1/pages?page=2&limit=50", "").Events, 50, 90)
	wantEvents(t, c.ask("/v1/pages?page=3&limit=50", "").Events, 0, 0)
}

func TestSearch(t *testing.T) {
	c := newClient(t)
	for offset, want := range map[int]span{0: {30, 38}, 8: {38, 40}, 16: {}} {
		a := c.ask("/v1/search", fmt.Sprintf(`{"range":{"from":"2030-01-02T11:00:00Z","to":"2030-01-02T12:10:00+01:00"},"offset":%d,"limit":8}`, offset))
		wantEvents(t, a.Hits, want.first, want.end)
		if a.Total != 10 {
			t.Errorf("the total is %d, want 10", a.Total)
		}
	}
}

const tenMinutes = "from=2030-01-02T11:00:00Z&to=2030-01-02T11:10:00Z"

func TestCursor(t *testing.T) {
	c, target := newClient(t), "/v1/cursor?limit=5&"+tenMinutes
	wantRefusal(t, c.ask(target, ""), 401, "cookie from POST /login")
	c.logIn()
	first := c.ask(target, "")
	last := c.ask(target+"&cursor="+first.Paging.Cursor, "")
	wantEvents(t, append(first.Events, last.Events...), 30, 40)
	if last.Paging.Cursor != "" {
		t.Errorf("the last page has the cursor %q", last.Paging.Cursor)
	}
	wantRefusal(t, c.ask("/v1/cursor?cursor="+first.Paging.Cursor, ""), 400, "from differs")
	c.now = noon.Add(time.Hour)
	wantRefusal(t, c.ask(target, ""), 401, "current cookie")
}

func TestPageKey(t *testing.T) {
	c := newClient(t)
	a := c.ask("/v1/page-key?limit=4&"+tenMinutes, "")
	wantRefusal(t, c.ask("/v1/page-key?limit=4&page_key="+a.PageKey, ""), 400, "must be the only parameter")
	events, pages := a.Events, 1
	for ; a.PageKey != ""; pages++ {
		a = c.ask("/v1/page-key?page_key="+a.PageKey, "")
		events = append(events, a.Events...)
	}
	wantEvents(t, events, 30, 40)
	if pages != 3 {
		t.Errorf("got %d pages, want 3", pages)
	}
}

func TestSinceBehindOAuth2(t *testing.T) {
	const grant, target = "grant_type=client_credentials", "/v1/since?since=2030-01-02T10:31:00Z"
	c := newClient(t)
	wantRefusal(t, c.ask(target, ""), 401, "POST /oauth/token")
	wantRefusal(t, c.askToken(grant+"&client_id=demo-client&client_secret=x"), 401, "invalid_client")
	inForm := c.askToken(grant + "&client_id=demo-client&client_secret=demo-secret").AccessToken

	(&http.Request{Header: c.header}).SetBasicAuth(ClientID, ClientSecret)
	wantRefusal(t, c.askToken("grant_type=password"), 400, "unsupported_grant_type")
	wantRefusal(t, c.askToken(grant+"&scope=admin"), 400, "invalid_scope")
	for _, token := range []string{inForm, c.askToken(grant + "&scope=audit.read").AccessToken} {
		c.header.Set("Authorization", "Bearer "+token)
		wantEvents(t, c.ask(target, "").Events, 1, 90)
	}
	wantRefusal(t, c.ask("/v1/link", ""), 401, "Bearer demo-token")
	c.now = noon.Add(time.Hour)
	wantRefusal(t, c.ask(target, ""), 401, "current bearer token")
}

func TestRefusals(t *testing.T) {
	c := newClient(t)
	for _, tt := range []struct {
		target, body string
		status       int
		reason       string
	}{
		{"/v2", "", 404, "no such endpoint"},
		{"/v1/search", "", 405, "takes POST"},
		{"/v1/pages?pgae=1", "", 400, `unknown parameter "pgae"`},
		{"/v1/pages?page=0", "", 400, "page must be a whole number from 1"},
		{"/v1/pages?page=", "", 400, "page must be a whole number"},
		{"/v1/pages?limit=1001", "", 400, "limit must be a whole number from 1 to 1000"},
		{"/v1/pages?page=1&page=2", "", 400, "more than once"},
		{"/v1/pages?page=%zz", "", 400, "invalid URL escape"},
		{"/v1/link?since=2030-01-02T11:00:00+01:00", "", 400, `not "2030-01-02T11:00:00 01:00"`},
		{"/v1/page-key", "", 400, "from is required"},
		{"/v1/page-key?from=2030-01-02T11:00:00Z&to=2030-01-02T10:00:00Z", "", 400, "to is before from"},
		{"/v1/page-key?page_key=abc", "", 400, "not one that this API gave out"},
		{"/v1/search", `{"range":{}}`, 400, "range.from is required"},
		{"/v1/search", `{"range":{"from":"2030-01-02T11:00:00Z"},"offset":1.5}`, 400, "offset must be a whole number"},
		{"/v1/search", `{} {}`, 400, "one small JSON object"},
		{"/v1/search?limit=1", `{}`, 400, "belong in the body"},
		{"/login", `{}`, 400, "api_key is required"},
		{"/login", `{"api_key":"x"}`, 401, "wrong api_key"},
	} {
		wantRefusal(t, c.ask(tt.target, tt.body), tt.status, tt.reason)
	}
	c.header.Del("Content-Type")
	wantRefusal(t, c.ask("/v1/search", "{}"), 400, "must be application/json")
}

func TestIndex(t *testing.T) {
	w := httptest.NewRecorder()
	New(Options{}).ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, want := range []string{"GET /v1/next-url", "POST /v1/search", "GET /v1/since", "POST /login", "POST /oauth/token", Token, ClientSecret} {
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("the index lacks %q:\n%s", want, w.Body)
		}
	}
}
