package scripted

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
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

	login *login // nil when getAuth must be called
	// echoes matches the parameters of getAuth's query, as they stand in a link within JSON. It may be nil.
	echoes *regexp.Regexp
}

// A login is what one call of getAuth returned.
type login struct {
	auth *script.Request // nil for nothing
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

func (s *signing) current(ctx context.Context, r *httpclient.Request) (*login, error) {
	if l := s.login; l != nil && (l.until.IsZero() || time.Now().Before(l.until)) {
		return l, nil
	}
	auth, err := s.hooks.program.GetAuth(ctx, s.contextOf(r))
	if err != nil {
		return nil, err
	}
	s.login = &login{auth: auth}
	if auth == nil {
		return s.login, nil
	}
	if s.ttl > 0 {
		s.login.until = time.Now().Add(s.ttl)
	}
	var names []string
	for _, p := range auth.Query {
		names = append(names, regexp.QuoteMeta(source.Escape(p.Name)))
	}
	if names != nil {
		s.echoes = regexp.MustCompile(`((?:[?&]|\\u0026)(?:` + strings.Join(names, "|") + `)=)(?:[^&#"\\]|\\/)*`)
	}
	return s.login, nil
}

type signedTask struct {
	source.Task
	s       *signing
	login   *login // of the attempt
	renewed bool
}

func (t *signedTask) Prepare(ctx context.Context) (source.Fetch, error) {
	fetch, err := t.Task.Prepare(ctx)
	asked, isHTTP := fetch.(source.HTTP)
	if err != nil || !isHTTP {
		return fetch, err
	}
	t.login, err = t.s.current(ctx, asked.Request)
	if err == nil && t.login.auth != nil {
		asked.Request, err = signed(*asked.Request, t.login.auth)
	}
	return asked, err
}

// Finish drops a login that is refused. An attempt makes at most one, so the backoff paces them.
func (t *signedTask) Finish(ctx context.Context, reply *source.Reply) source.Step {
	unauthorized := reply.Status == http.StatusUnauthorized
	if unauthorized && t.s.login == t.login {
		t.s.login = nil
	}
	if unauthorized && !t.renewed {
		// Templates and error_action do not see a response that only says the session has ended.
		t.renewed = true
		step := t.Task.Finish(ctx, &source.Reply{Err: fmt.Errorf("%w; getAuth is called again", reply.StatusError())})
		step.Transient = step.Outcome.Failed()
		return step
	}
	step := t.Task.Finish(ctx, reply)
	if step.Outcome == source.Wait && t.login != nil && t.login.until.IsZero() {
		t.s.login = nil
	}
	return step
}

// signed returns a request with what getAuth returned laid over it.
func signed(r httpclient.Request, auth *script.Request) (*httpclient.Request, error) {
	cookies := slices.Concat(r.Header["Cookie"], auth.Header["Cookie"])
	r.Header = r.Header.Clone()
	maps.Copy(r.Header, auth.Header)
	if cookies != nil {
		r.Header.Set("Cookie", strings.Join(cookies, "; "))
	}
	addParams(&r, auth.Query)
	if auth.Body == nil {
		return &r, nil
	}
	if r.Method == http.MethodGet {
		return nil, errors.New("getAuth returns a body, and the request is a GET; set method to POST")
	}
	if r.Body == nil {
		r.Body = auth.Body
		return &r, nil
	}
	body, isObject := decode.Parse(r.Body).(map[string]any)
	fields, hasFields := decode.Parse(auth.Body).(map[string]any)
	if !isObject || !hasFields {
		return nil, errors.New("getAuth returns a body that cannot be merged into the request's: both must be JSON objects")
	}
	maps.Copy(body, fields)
	var err error
	r.Body, err = json.Marshal(body)
	return &r, err
}
