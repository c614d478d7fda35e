package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"http_loader/internal/decode"
	"http_loader/template"
)

// declaredInterval is the default of pull_interval for a declared source.
const declaredInterval = "60s"

const needsWindow = "it needs since_param, or a template that reads .Window.Start"

// finish checks what lies between keys, and fills in the defaults that depend on other keys.
func (s *Source) finish(p *parser) error {
	if err := s.Admin.finish(); err != nil {
		return err
	}
	if s.Files.IsSet() && s.Script.Path != "" {
		return &Error{"script", errors.New("it cannot be used together with path")}
	}
	if s.Files.IsSet() {
		return s.finishFiles(p)
	}
	if s.URL == nil {
		return &Error{"url", errors.New("it is required")}
	}
	asked := reads(s.Method, s.URL, s.Header, s.Body)
	s.Windows.On = s.Windows.SinceParam != "" || asked.Window || asked.WindowEnd
	s.Windows.Closed = s.Windows.UntilParam != "" || asked.WindowEnd
	s.Declared = s.Paging.Style != "" || s.Windows.On || s.Children.URL != nil || s.Setup.URL != nil
	if s.Script.Path != "" {
		if err := s.finishScript(p); err != nil {
			return err
		}
	}
	for _, rule := range s.rules(p.given, asked) {
		if err := rule.check(p.given); err != nil {
			return err
		}
	}
	if err := s.fillIn(p, asked); err != nil {
		return err
	}
	if err := s.checkCounting(); err != nil {
		return err
	}
	for _, name := range []string{"overlap", "sweep"} {
		if !s.Windows.On && p.given.has(name) {
			p.log.Warn(fmt.Sprintf("key %s has no effect: %s", name, needsWindow))
		}
	}
	return s.Client.check()
}

// A rule says that keys which are given make no sense, unless something else is so. Passing over them
// would leave the user believing in paging or windows that are not there.
type rule struct {
	keys   []string
	unless bool
	reason string
}

func (r rule) check(given keys) error {
	for _, name := range r.keys {
		if !r.unless && given.has(name) {
			return &Error{name, errors.New(r.reason)}
		}
	}
	return nil
}

func (s *Source) rules(given keys, asked template.Reads) []rule {
	p, w := &s.Paging, &s.Windows
	list := func(names ...string) []string { return names }
	step := w.Format.Step()
	return []rule{
		{list("records", "each_url", "time_path", "id_path", "source_tag", "format"), !given.has("out"), "it cannot be used together with out"},
		{list("envelope"), !given.has("out") || !s.Bodies.Envelope, "it cannot be used together with out"},

		{list("link_rel"), p.Style == LinkPaging, "it needs pagination: link"},
		{list("next_url_path", "next_url_header"), p.Style == URLPaging, "it needs pagination: next_url"},
		{list("cursor_path", "cursor_param"), p.Style == CursorPaging, "it needs pagination: cursor"},
		{list("cursor_only"), p.Style == CursorPaging || !p.CursorOnly, "it needs pagination: cursor"},
		{list("page_param"), p.Style == PagePaging, "it needs pagination: page"},
		{list("offset_param"), p.Style == OffsetPaging, "it needs pagination: offset"},
		{list("first"), p.Style == PagePaging || p.Style == OffsetPaging, "it needs pagination: page or offset"},
		{list("has_more_path"), p.pages(), "it needs pagination"},
		{list("pagination"), p.Style != URLPaging || p.NextURLPath != nil || p.NextURLHeader != nil,
			"next_url needs next_url_path or next_url_header"},
		{list("pagination"), p.Style != CursorPaging || p.CursorPath != nil && (p.CursorParam != "" || asked.Cursor),
			"cursor needs cursor_path, and cursor_param or a template that reads .Cursor"},
		{list("cursor_only"), !p.CursorOnly || p.CursorParam != "", "it needs cursor_param"},
		{list("limit", "max_pages", "concurrency", "jitter"), s.Declared, "it needs pagination, a time window or each_url"},
		{list("on_error"), s.OnError != Advance || !s.Declared || s.Script.Pages,
			"advance is for templates that decide what to ask next; use error_action to skip a response"},

		{list("until_param", "delay", "retention"), w.On, needsWindow},
		{list("overlap", "sweep"), w.On || s.Events.IDPath != nil, needsWindow},
		{list("param_time_format", "start_from"), w.On || s.Script.Pages, needsWindow},
		{list("window", "max_results"), w.Closed, "it needs until_param, or a template that reads .Window.End"},
		{list("window"), w.Size == 0 || w.Size >= 2*step,
			fmt.Sprintf("it must be at least %s, twice the smallest step of param_time_format", 2*step)},
		{list("retention"), w.Retention == 0 || w.Retention > w.Delay+2*step,
			fmt.Sprintf("it must be over %s longer than delay", 2*step)},

		{list("each_body", "each_batch", "each_records", "each_id_path", "each_time_path", "each_format"),
			s.Children.URL != nil, "it needs each_url"},
		{list("setup_method", "setup_body"), s.Setup.URL != nil, "it needs setup_url"},
		{list("time_format"), s.Events.TimePath != nil || s.Children.Events.TimePath != nil || s.Script.Parses, "it needs time_path"},
	}
}

// recounts matches what lets a query give another number of results than its list has elements.
var recounts = regexp.MustCompile(`\b(select|empty|unique|unique_by|group_by|flatten|add|del|limit)\b|\[\]\??\s*[.|].*\[\]`)

// checkCounting refuses what hides how many events a page had, where an offset or the end goes by that.
func (s *Source) checkCounting() error {
	const why = "a page with more after it could pass for the last, or an offset could pass over events"
	p, records := &s.Paging, s.Events.Records
	switch counts := p.Style == OffsetPaging || p.Style == PagePaging && p.HasMorePath == nil || s.Windows.MaxResults > 0; {
	case !counts:
	case records == nil && !decode.Out(s.Out).Streams():
		return &Error{"out", errors.New("it hides how many events a page has, so " + why + "; use records")}
	case records != nil && !decode.Records(records).Streams() && recounts.MatchString(records.String()):
		return &Error{"records", errors.New("it filters or splits the events before they are counted, so " + why +
			"; write it as .items[] | …")}
	}
	return nil
}

func (s *Source) fillIn(p *parser, asked template.Reads) error {
	takesRecords := s.Declared || slices.ContainsFunc([]string{"records", "time_path", "id_path", "envelope", "source_tag", "format"}, p.given.has)
	if takesRecords && !p.given.has("out") {
		s.Out = nil
		if !p.given.has("skip") {
			s.Skip = nil // an empty object where events should be is a fault, not a page to pass over
		}
		if err := p.fallBack(s, "records", "."); err != nil {
			return err
		}
	}
	if s.Declared {
		if err := p.fallBack(s, "pull_interval", declaredInterval); err != nil {
			return err
		}
		if !p.given.has("jitter") {
			s.Jitter = s.FixedInterval() / 10
		}
	}
	if s.Paging.Style == PagePaging && !p.given.has("first") {
		s.Paging.First = 1
	}
	if !s.Paging.pages() && s.Windows.Closed && s.Windows.MaxResults == 0 {
		s.Windows.MaxResults = s.Paging.Limit // with no next page, a full one may have been cut short
	}
	switch {
	case s.OnError != "":
	case s.Windows.On:
		s.OnError = Reset
	case asked.Status && !s.Declared:
		s.OnError = Advance
	default:
		s.OnError = Repeat
	}
	return s.fillInStoredBody()
}

// fillInStoredBody drops a store_response_body that is the whole body, which resumes exactly as storing
// the parts that are read does. Calyptia's manual prints that without its braces.
func (s *Source) fillInStoredBody() error {
	if s.StoreResponseBody == nil {
		return nil
	}
	text, _ := s.StoreResponseBody.Constant()
	if path, ok := s.StoreResponseBody.BodyPath(); ok && len(path) == 0 || text == "toJson .Response.Body" {
		s.StoreResponseBody = nil
	} else if strings.Contains(text, ".Response") {
		return &Error{"store_response_body", errors.New("it would store that very text; put it between {{ and }}")}
	}
	return nil
}

// fallBack reads another default than the table's for a key that was not given.
func (p *parser) fallBack(s *Source, name, def string) error {
	if p.given.has(name) {
		return nil
	}
	row, _ := find(s.rows(), name)
	row.def = def
	return p.read(row)
}

// FixedInterval returns pull_interval where no template computes it, else 0.
func (s *Source) FixedInterval() time.Duration {
	text, _ := s.PullInterval.Constant()
	interval, _ := ParseDuration(text) // a constant was checked when it was read
	return interval
}
