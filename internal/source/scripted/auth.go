package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/auth"
	"http_loader/internal/source"
	"http_loader/internal/source/scripted/script"
)

// signing is a planner whose requests getAuth signs in. The planner inside never sees the credentials,
// so it cannot store them.
type signing struct {
	source.Planner
	hooks     hooks
	ttl       time.Duration // of a login; 0 for one poll
	contextOf func(*httpclient.Request) script.Context

	login   *login // nil when getAuth must be called
	renewal auth.Renewal
	// echoes matches the parameters of getAuth's query, as they stand in a link within JSON. It may be nil.
	echoes *regexp.Regexp
}

// A login is what one call of getAuth returned.
type login struct {
	given *script.Request // nil for nothing
	// until is when it runs out. The zero time means with the poll.
	until time.Time
}

func (s *signing) Next(ctx context.Context) (source.Task, time.Time, error) {
	task, wake, err := s.Planner.Next(ctx)
	if task != nil {
		task = &signedTask{Task: task, s: s}
	}
	return task, wake, err
}

// Position empties the credentials that a server has repeated in a link. They are filled in again
// when it is asked for.
func (s *signing) Position() source.Position {
	position, echoes := s.Planner.Position(), s.echoes
	if echoes == nil {
		return position
	}
	return func() ([]byte, error) {
		text, err := position()
		return echoes.ReplaceAll(text, []byte("$1")), err
	}
}

// current returns the login to use, and whether getAuth was called for it just now.
func (s *signing) current(ctx context.Context, r *httpclient.Request) (l *login, fresh bool, err error) {
	if l := s.login; l != nil && (l.until.IsZero() || time.Now().Before(l.until)) {
		return l, false, nil
	}
	given, err := s.hooks.program.GetAuth(ctx, s.contextOf(r))
	if err != nil {
		return nil, false, err
	}
	s.login = &login{given: given}
	s.renewal.LoggedIn()
	if given == nil {
		return s.login, true, nil
	}
	if s.ttl > 0 {
		s.login.until = time.Now().Add(s.ttl)
	}
	var names []string
	for _, p := range given.Query {
		names = append(names, regexp.QuoteMeta(source.Escape(p.Name)))
	}
	if names != nil {
		s.echoes = regexp.MustCompile(`((?:[?&]|\\u0026)(?:` + strings.Join(names, "|") + `)=)(?:[^&#"\\]|\\/)*`)
	}
	return s.login, true, nil
}

type signedTask struct {
	source.Task
	s       *signing
	renewed bool // a refusal has been kept from the task inside

	// These are of the attempt.
	url   *url.URL
	login *login
	fresh bool
}

func (t *signedTask) Prepare(ctx context.Context) (source.Fetch, error) {
	t.login = nil
	fetch, err := t.Task.Prepare(ctx)
	asked, isHTTP := fetch.(source.HTTP)
	if err != nil || !isHTTP {
		return fetch, err
	}
	t.url = asked.Request.URL
	t.login, t.fresh, err = t.s.current(ctx, asked.Request)
	if err == nil && t.login.given != nil {
		asked.Request, err = signed(*asked.Request, t.login.given)
	}
	return asked, err
}

// Finish drops a login that is refused. An attempt makes at most one, so the backoff paces them.
func (t *signedTask) Finish(ctx context.Context, reply *source.Reply) source.Step {
	if t.login == nil {
		return t.Task.Finish(ctx, reply)
	}
	refused := t.isRefused(reply)
	if refused && t.s.login == t.login {
		t.s.login = nil
	}
	if refused && !t.renewed {
		// Templates and error_action do not see a response that only says the session has ended.
		t.renewed = true
		step := t.Task.Finish(ctx, &source.Reply{Err: fmt.Errorf("%w; getAuth is called again", reply.StatusError())})
		step.Transient = step.Outcome.Failed()
		return step
	}
	step := t.Task.Finish(ctx, reply)
	if step.Outcome == source.Wait && t.login.until.IsZero() {
		t.s.login = nil
	}
	if step.Throttled {
		t.s.renewal.Throttled()
	}
	if step.Login && t.s.login == t.login && t.s.renewal.Requested() {
		t.s.login = nil
	}
	return step
}

// isRefused reports whether a reply calls for another login.
func (t *signedTask) isRefused(reply *source.Reply) bool {
	switch {
	case reply.Status == 0:
		return false
	case reply.Status == http.StatusUnauthorized:
		return true
	case t.s.login != t.login: // it has been replaced, so the repeat costs no login
		return auth.Forbids(reply.Status, reply.Header)
	}
	return t.s.renewal.Answered(t.url, reply.Status, reply.Header, t.fresh)
}

// signed returns a request with what getAuth returned laid over it.
func signed(r httpclient.Request, given *script.Request) (*httpclient.Request, error) {
	cookies := slices.Concat(r.Header["Cookie"], given.Header["Cookie"])
	r.Header = r.Header.Clone()
	maps.Copy(r.Header, given.Header)
	if cookies != nil {
		r.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	addParams(&r, given.Query)
	if given.Body == nil {
		return &r, nil
	}
	if r.Method == http.MethodGet {
		return nil, errors.New("getAuth returns a body, and the request is a GET; set method to POST")
	}
	if r.Body == nil {
		r.Body = given.Body
		return &r, nil
	}
	body, isObject := decode.Parse(r.Body).(map[string]any)
	fields, hasFields := decode.Parse(given.Body).(map[string]any)
	if hasFields && !isObject && r.HasForm() {
		var params []source.Param
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			params = append(params, source.Param{Name: name, Value: fields[name]})
		}
		r.Body = []byte(source.WithQuery(string(r.Body), params))
		return &r, nil
	}
	if !isObject || !hasFields {
		return nil, errors.New("getAuth returns a body that cannot be merged into the request's: it must be an object, and that a JSON object or a form")
	}
	maps.Copy(body, fields)
	var err error
	r.Body, err = json.Marshal(body)
	return &r, err
}
