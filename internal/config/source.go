package config

import (
	"errors"
	"slices"
	"time"

	"http_loader/internal/secret"
	"http_loader/template"
)

// Delivery says when a position may be saved.
type Delivery string

// The values of the key delivery.
const (
	Accepted  Delivery = "accepted"
	Delivered Delivery = "delivered"
)

// OnError says what follows a response that refuses the request itself.
type OnError string

// The values of the key on_error.
const (
	Repeat  OnError = "repeat"
	Advance OnError = "advance"
	Reset   OnError = "reset"
)

// A Source is the checked config of one input. A template or query that was not given and has no
// default is nil.
type Source struct {
	Name    string // as Fluent Bit shows it
	ID      string // whose state this is
	Secrets *secret.Set

	Method, URL, Header, Body *template.Template
	Wait, PullInterval        *template.Template
	Retry, MaxRetries         *template.Template
	Skip, Out, Stop           *template.Template
	StoreResponseBody         *template.Template
	OnError                   OnError
	ExitOnStop                bool

	Events   Events
	Bodies   Bodies
	Client   Client
	Delivery Delivery
	DataDir  string
	DataExp  time.Duration

	secretsDir, configFile string
}

// Events says where the events of a response are.
type Events struct {
	Records *template.Query
}

// Bodies says how the bytes of a response are read.
type Bodies struct {
	MaxSize int64
}

// table is every key there is, bound to the fields of s.
func (s *Source) table() []group {
	groups := []group{s.requestKeys(), s.timingKeys(), s.outputKeys(), s.failureKeys(), s.stateKeys()}
	return append(groups, s.Client.groups()...)
}

func (s *Source) requestKeys() group {
	return group{"Request", []key{
		{"url", tmpl(&s.URL, template.URL, nil), "", "Where to ask. Required."},
		{"method", tmpl(&s.Method, template.Header, nil), "", "GET, or POST when there is a body."},
		{"header", repeatable(tmpl(&s.Header, template.Header, nil)), "",
			"One `Name: value` a line. The key may be repeated, and may be spelt `headers`."},
		{"body", tmpl(&s.Body, template.Body, nil), "", "The request's body."},
		{"secrets_dir", text(&s.secretsDir), "",
			"`{{secrets.NAME}}` is the file NAME here, else the environment variable NAME."},
		{"config_file", text(&s.configFile), "",
			"A YAML file with more of this input's keys. Keys given in Fluent Bit's config win."},
	}}
}

func (s *Source) timingKeys() group {
	return group{"Timing", []key{
		{"wait", tmpl(&s.Wait, template.Text, check(ParseDuration)), "", "Time to wait once, at start."},
		{"pull_interval", tmpl(&s.PullInterval, template.Text, positiveDuration), "1s",
			"Time from a response to the next request."},
		{"stop", tmpl(&s.Stop, template.Text, check(ParseBool)), "",
			"When true, the response's records are delivered and the input idles."},
		{"exit_on_stop", flag(&s.ExitOnStop), "off", "Fluent Bit exits once all inputs with this key have stopped."},
	}}
}

func (s *Source) outputKeys() group {
	return group{"Records", []key{
		{"records", query(&s.Events.Records), "",
			"Where the events are, such as `.items`. Each becomes one flat record. Not together with `out`."},
		{"out", tmpl(&s.Out, template.Out, nil), "{{toJson .Response.Body}}",
			"An object is one record, an array gives `index` and `value` for each element, anything else `value`."},
		{"skip", tmpl(&s.Skip, template.Text, check(ParseBool)),
			"{{or (ge .Response.StatusCode 400) (empty .Response.Body)}}", "When true, the response gives no records."},
		{"max_response_size", size(&s.Bodies.MaxSize), "1GiB", "A larger body, once decompressed, is a failure."},
	}}
}

func (s *Source) failureKeys() group {
	return group{"Failures", []key{
		{"retry", tmpl(&s.Retry, template.Text, check(ParseBool)), "false",
			"When true, the same request is sent again. Network errors always are."},
		{"max_retries", tmpl(&s.MaxRetries, template.Text, check(ParseCount)), "1",
			"Further attempts before the request counts as failed."},
		{"on_error", choice(&s.OnError, Repeat, Advance, Reset), "",
			"What follows a 4xx other than 401, 403, 408 and throttling. The default is `repeat`, " +
				"or `advance` when a request template reads `.Response.StatusCode`."},
	}}
}

func (s *Source) stateKeys() group {
	return group{"State", []key{
		{"delivery", choice(&s.Delivery, Delivered, Accepted), string(Delivered),
			"A position is saved once the records before it have left Fluent Bit, or once it has accepted them."},
		{"data_dir", text(&s.DataDir), "",
			"Where the state is kept. Unset: `/data/storage` if it exists, else `http_loader` in `$STATE_DIRECTORY`, " +
				"`$XDG_STATE_HOME` or `~/.local/state`, else a private temporary directory."},
		{"data_exp", duration(&s.DataExp), "0s", "A position older than this is dropped at start. `0s` means never."},
		{"store_response_body", tmpl(&s.StoreResponseBody, template.Text, nil), "",
			"What to store as the last response's body. Unset: all of a body up to 32 KiB, " +
				"and of a larger one the parts that the templates read."},
	}}
}

// RequestReads sums up what the templates that run before a request read of the one before it.
func (s *Source) RequestReads() template.Reads {
	return reads(s.Method, s.URL, s.Header, s.Body, s.Wait)
}

func reads(templates ...*template.Template) template.Reads {
	var all template.Reads
	for _, t := range templates {
		if t != nil {
			r := t.Reads()
			all.Body = all.Body.Merge(r.Body)
			all.Status = all.Status || r.Status
			all.RequestHeader = all.RequestHeader || r.RequestHeader
			all.ResponseHeader = all.ResponseHeader || r.ResponseHeader
		}
	}
	return all
}

// BodyNeed returns the parts of a body that templates other than out read.
func (s *Source) BodyNeed() *template.Need {
	after := reads(s.Retry, s.MaxRetries, s.Skip, s.Stop, s.PullInterval, s.StoreResponseBody)
	return after.Body.Merge(s.RequestReads().Body)
}

// NeedsJSON reports whether a body that is not JSON would be misread as one without events: templates
// look inside the body, and none of those that judge it takes it whole.
func (s *Source) NeedsJSON() bool {
	if s.Events.Records != nil {
		return true
	}
	if judged := reads(s.Retry, s.Skip, s.Out).Body; judged != nil && judged.Depth == template.Whole {
		return false
	}
	return slices.ContainsFunc([]*template.Template{s.URL, s.Header, s.Body, s.Skip, s.Out}, func(t *template.Template) bool {
		need := reads(t).Body
		return need != nil && len(need.Keys) > 0
	})
}

// finish checks what lies between keys, and fills in the defaults that depend on other keys.
func (s *Source) finish(given keys) error {
	switch {
	case s.URL == nil:
		return &Error{"url", errors.New("it is required")}
	case given.has("records") && given.has("out"):
		return &Error{"records", errors.New("it cannot be used together with out")}
	}
	if given.has("records") {
		s.Out = nil
		if !given.has("skip") {
			s.Skip = nil // an empty object where events should be is a fault, not a page to pass over
		}
	}
	if s.OnError == "" {
		s.OnError = Repeat
		if reads(s.Method, s.URL, s.Header, s.Body).Status {
			s.OnError = Advance
		}
	}
	if s.StoreResponseBody != nil {
		// Storing the whole body resumes exactly as storing the parts that are read does.
		if path, ok := s.StoreResponseBody.BodyPath(); ok && len(path) == 0 {
			s.StoreResponseBody = nil
		}
	}
	return s.Client.check()
}
