package config

import (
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
	Reported  Delivery = "reported"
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
	// Permission is what a preset says that the credential needs, or empty.
	Permission string
	// Declared says that the engine decides what to ask next, and not the templates alone.
	Declared bool

	Method, URL, Header, Body *template.Template
	Wait, PullInterval        *template.Template
	Retry, MaxRetries         *template.Template
	Skip, Out, Stop           *template.Template
	StoreResponseBody         *template.Template
	ErrorPath, ErrorAction    *template.Query
	OnError                   OnError
	ExitOnStop                bool
	Jitter                    time.Duration

	Events   Events
	Bodies   Bodies
	Paging   Paging
	Windows  Windows
	Children Children
	Setup    Setup
	Script   Script
	Files    Files
	Client   Client
	Cluster  Cluster
	Admin    Admin

	Delivery Delivery
	DataDir  string
	DataExp  time.Duration

	secretsDir, configFile string
	own                    keys // what the user wrote
}

// table is every key there is, bound to the fields of s.
func (s *Source) table() []group {
	groups := []group{
		s.requestKeys(), s.timingKeys(), s.outputKeys(), s.bodyKeys(), s.failureKeys(),
		s.pagingKeys(), s.windowKeys(), s.childKeys(), s.scriptKeys(), s.fileKeys(),
		s.stateKeys(), s.clusterKeys(), s.adminKeys(),
	}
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
			"Time from a response to the next request. For a declared source, the time between polls, `60s` by default."},
		{"jitter", duration(&s.Jitter), "", "Up to this much is added to it for a declared source. Unset: a tenth."},
		{"stop", tmpl(&s.Stop, template.Text, check(ParseBool)), "",
			"When true, the response's records are delivered and the input idles."},
		{"exit_on_stop", flag(&s.ExitOnStop), "off", "Fluent Bit exits once all inputs with this key have stopped."},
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
				"`advance` when a request template reads `.Response.StatusCode`, and `reset` with a time window."},
		{"error_path", query(&s.ErrorPath), "", "An error inside a successful response. Anything but null, false or empty is one."},
		{"error_action", query(&s.ErrorAction), "",
			"Given `.status`, `.body` and `.headers` of a failure, gives `retry`, `throttle`, `reset`, `skip` or null."},
	}}
}

func (s *Source) stateKeys() group {
	return group{"State", []key{
		{"delivery", choice(&s.Delivery, Delivered, Reported, Accepted), string(Delivered),
			"When a position is saved: once the records before it have left Fluent Bit through [safe outputs](destinations.md), " +
				"once any output has reported success for them, or once Fluent Bit has accepted them."},
		{"data_dir", text(&s.DataDir), "",
			"Where the state is kept. Unset: `/data/storage` if it exists, else `http_loader` in `$STATE_DIRECTORY`, " +
				"`$XDG_STATE_HOME` or `~/.local/state`, else a private temporary directory."},
		{"data_exp", duration(&s.DataExp), "0s", "A position older than this is dropped at start. `0s` means never."},
		{"store_response_body", tmpl(&s.StoreResponseBody, template.Text, nil), "",
			"What to store as the last response's body. Unset: all of a body up to 32 KiB, " +
				"and of a larger one the parts that the templates read."},
	}}
}
