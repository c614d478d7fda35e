package paging

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
	"http_loader/internal/source/scripted/script"
)

// newScripted returns the planner for a source with a script. Hooks that decide what is asked have a
// planner of their own. getAuth and parseResponse need none, and are wrapped around the source's.
func newScripted(o Options) Planner {
	h := hooks{o, o.Source.Script.Program}
	contextOf := func(r *httpclient.Request) script.Context { return h.context(r.Header) }
	var planner Planner
	var reader *decode.Reader
	switch {
	case o.Source.Script.Pages:
		s := newHookPlanner(h)
		planner, reader = s, s.reader
		contextOf = func(*httpclient.Request) script.Context { return s.hooked }
	case o.Source.Declared:
		d := newDeclared(o)
		planner, reader = d, d.reader
	default:
		t := &templates{core: newCore(o)}
		planner, reader = t, t.reader
	}
	h.prepare(reader)
	if o.Source.Script.Parses && !o.Source.Script.Pages {
		planner = &parsing{planner, h}
	}
	if h.program.Has(script.GetAuth) {
		planner = &signing{Planner: planner, hooks: h, contextOf: contextOf}
	}
	return planner
}

// hooks is a source's script, and what it reaches of the source.
type hooks struct {
	options Options
	program *script.Program
}

// prepare has a reader keep what the hooks are shown.
func (h hooks) prepare(r *decode.Reader) {
	parses := h.program.Has(script.ParseResponse)
	if parses {
		r.Events = decode.NoEvents()
	}
	r.KeepEvents = h.program.Has(script.CommitState) && !parses
	// The limit on a text that is kept also bounds its events.
	r.KeepText = parses || r.KeepEvents || h.program.Has(script.GetNextPage)
}

// context returns ctx for the hooks of one request, which has these headers from the config.
func (h hooks) context(header http.Header) script.Context {
	return script.Context{SourceID: h.options.Source.Name, RequestID: strings.ToLower(rand.Text()), Header: header, Send: h.send}
}

// send is fetch. A script may take a URL from a response, so its host is not trusted for being named there.
func (h hooks) send(ctx context.Context, r *script.Request) (*http.Response, error) {
	u, err := parseURL(r.URL, h.options.Home)
	if err != nil {
		return nil, err
	}
	h.options.Source.Secrets.AddRequest("fetch", u, r.Header, r.Body)
	return h.options.Send(ctx, &httpclient.Request{Method: r.Method, URL: u, Header: r.Header, Body: r.Body})
}

// parse has parseResponse give a good reply its records. Its failure is that of a body that does not fit.
func (h hooks) parse(ctx context.Context, hooked script.Context, reader *decode.Reader, reply *Reply, response *script.Response) []script.Event {
	if reply.Err != nil || reply.Status >= http.StatusBadRequest {
		return nil
	}
	events, err := h.program.ParseResponse(ctx, hooked, response)
	if reply.Page.Misfit = err; err != nil {
		return nil
	}
	given := make([]decode.Event, len(events))
	for i, e := range events {
		given[i] = decode.Event{JSON: e.Event, Time: decode.Parse(e.TS), ID: decode.Parse(e.ID)}
		given[i].Source, _ = decode.Parse(e.Source).(string)
	}
	from := decode.Origin{Header: reply.Header, Endpoint: h.options.Source.Secrets.Mask(secret.Endpoint(reply.URL))}
	reply.Page.Records, reply.Page.Misfit = reader.Given(ctx, from, given)
	return events
}

func responseOf(reply *Reply) *script.Response {
	return script.NewResponse(reply.Status, reply.Header, reply.Page.Text)
}

// parsing is a planner whose events parseResponse finds.
type parsing struct {
	Planner
	hooks hooks
}

func (p *parsing) Next(ctx context.Context) (Unit, time.Time, error) {
	unit, wake, err := p.Planner.Next(ctx)
	if unit != nil {
		unit = &parsedUnit{Unit: unit, hooks: p.hooks}
	}
	return unit, wake, err
}

type parsedUnit struct {
	Unit
	hooks   hooks
	request *httpclient.Request
	reader  *decode.Reader
}

func (u *parsedUnit) Request(ctx context.Context) (_ *httpclient.Request, _ *decode.Reader, err error) {
	u.request, u.reader, err = u.Unit.Request(ctx)
	return u.request, u.reader, err
}

func (u *parsedUnit) Finish(ctx context.Context, reply *Reply) Step {
	if u.reader.KeepText { // that of setup_url does not
		u.hooks.parse(ctx, u.hooks.context(u.request.Header), u.reader, reply, responseOf(reply))
	}
	return u.Unit.Finish(ctx, reply)
}

// addParams puts a hook's parameters into a request's query, in place of any of the same name.
func addParams(r *httpclient.Request, params []script.Param) {
	if len(params) == 0 {
		return
	}
	list := make([]param, len(params))
	for i, p := range params {
		list[i] = param{p.Name, decode.Parse(p.Value)}
	}
	u := *r.URL
	u.RawQuery = withQuery(u.RawQuery, list)
	r.URL = &u
}
