package paging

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
	"http_loader/internal/source/scripted/script"
)

// signing is a planner whose requests getAuth signs in. The planner inside never sees the credentials,
// so it cannot store them.
type signing struct {
	Planner
	hooks     hooks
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

func (s *signing) Next(ctx context.Context) (Unit, time.Time, error) {
	unit, wake, err := s.Planner.Next(ctx)
	if unit != nil {
		unit = &signedUnit{Unit: unit, s: s}
	}
	return unit, wake, err
}

// Position empties the credentials that a server has repeated in a link. They are filled in again
// when it is asked for.
func (s *signing) Position() Position {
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
	if ttl := s.hooks.options.Source.Script.AuthTTL; ttl > 0 {
		s.login.until = time.Now().Add(ttl)
	}
	var names []string
	for _, p := range auth.Query {
		names = append(names, regexp.QuoteMeta(escape(p.Name)))
	}
	if names != nil {
		s.echoes = regexp.MustCompile(`((?:[?&]|\\u0026)(?:` + strings.Join(names, "|") + `)=)(?:[^&#"\\]|\\/)*`)
	}
	return s.login, nil
}

type signedUnit struct {
	Unit
	s       *signing
	login   *login // of the attempt
	renewed bool
}

func (u *signedUnit) Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error) {
	request, reader, err := u.Unit.Request(ctx)
	if err == nil {
		u.login, err = u.s.current(ctx, request)
	}
	if err == nil && u.login.auth != nil {
		request, err = signed(*request, u.login.auth)
	}
	return request, reader, err
}

// Finish drops a login that is refused. An attempt makes at most one, so the backoff paces them.
func (u *signedUnit) Finish(ctx context.Context, reply *Reply) Step {
	unauthorized := reply.Status == http.StatusUnauthorized
	if unauthorized && u.s.login == u.login {
		u.s.login = nil
	}
	if unauthorized && !u.renewed {
		// That a session has ended is no answer for templates and error_action to act on.
		u.renewed = true
		step := u.Unit.Finish(ctx, &Reply{Err: fmt.Errorf("%w; getAuth is called again", statusError(reply))})
		step.Retry = step.Err != nil
		return step
	}
	step := u.Unit.Finish(ctx, reply)
	if step.PollDone && u.login.until.IsZero() {
		u.s.login = nil
	}
	return step
}

// signed returns a request with what getAuth returned laid over it.
func signed(r httpclient.Request, auth *script.Request) (*httpclient.Request, error) {
	cookies := slices.Concat(r.Header["Cookie"], auth.Header["Cookie"])
	r.Header = r.Header.Clone()
	if maps.Copy(r.Header, auth.Header); cookies != nil {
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
