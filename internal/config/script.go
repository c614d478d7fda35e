package config

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"http_loader/internal/secret"
	"http_loader/internal/source/scripted/script"
)

// Script is a JavaScript file with hooks.
type Script struct {
	Path    string
	Program *script.Program
	// AuthTTL is how long what getAuth returns is used. 0 means for one poll.
	AuthTTL time.Duration
	// Pages says that its hooks decide what is asked next, and Parses that they find the events.
	Pages, Parses bool
	// Since says that it is told start_from.
	Since bool

	options script.Options
}

func (s *Source) scriptKeys() group {
	c := &s.Script
	return group{"Script", []key{
		{"script", text(&c.Path), "", "A JavaScript file with [hooks](hooks.md)."},
		{"script_env", needingScript(variables(&c.options.Env), c), "",
			"One `NAME=value` a line, added to `ctx.env`. The value may be `{{secrets.NAME}}`."},
		{"script_fetch", needingScript(flag(&c.options.Fetch), c), "off", "Let hooks call `fetch`."},
		{"script_timeout", needingScript(duration(&c.options.Timeout), c), "5s", "The time limit of one call of a hook, without the time that it waits for `fetch`."},
		{"script_auth_ttl", needingScript(duration(&c.AuthTTL), c), "30m",
			"How long what `getAuth` returns is used, unless a 401 comes first. `0s` means for one poll."},
	}}
}

// needingScript refuses a key that is given without a script, which is read before it.
func needingScript(v value, c *Script) value {
	set := v.set
	v.set = func(p *parser, key, text string) error {
		if p.given.has(key) && c.Path == "" {
			return errors.New("it needs script")
		}
		return set(p, key, text)
	}
	return v
}

var assignment = regexp.MustCompile(`^(\w+)\s*=\s*(.*)$`)

// variables makes a value of NAME=value lines, whose secrets are read anew on each use.
func variables(field *map[string]secret.Text) value {
	return repeatable(value{kind: "text", set: func(p *parser, key, text string) error {
		*field = map[string]secret.Text{}
		for i, line := range strings.Split(text, "\n") {
			if line = strings.TrimSpace(line); line == "" {
				continue
			}
			parts := assignment.FindStringSubmatch(line)
			if parts == nil {
				return fmt.Errorf("line %d is not of the form `NAME=value`", i+1)
			}
			var variable secret.Text
			if err := live(&variable).set(p, key, parts[2]); err != nil {
				return err
			}
			(*field)[parts[1]] = variable
		}
		return nil
	}})
}

// finishScript loads the script, and settles what its hooks take over from other keys.
func (s *Source) finishScript(p *parser) (err error) {
	c := &s.Script
	if c.options.Timeout == 0 {
		return &Error{"script_timeout", errors.New("it must be more than 0s")}
	}
	c.options.Secrets, c.options.Log = p.secrets, p.log
	if c.Program, err = script.Load(c.Path, c.options); err != nil {
		return &Error{"script", errors.New(p.secrets.Mask(err.Error()))}
	}
	var pager script.Hook
	for _, hook := range []script.Hook{script.CommitState, script.BuildRequest, script.GetNextPage} {
		if c.Program.Has(hook) {
			pager = hook
		}
	}
	c.Pages, c.Parses = pager != "", c.Program.Has(script.ParseResponse)
	c.Since = c.Pages && p.given.has("start_from")
	for _, rule := range s.scriptRules(pager) {
		if err := rule.check(p.given); err != nil {
			return err
		}
	}
	s.Declared = s.Declared || c.Pages
	if !c.Parses {
		return nil
	}
	if s.Out = nil; !p.given.has("skip") {
		s.Skip = nil
	}
	return errors.Join(p.fallBack(s, "records", "."), p.fallBack(s, "pull_interval", declaredInterval))
}

// scriptRules refuses the keys whose work a hook does. pager is a hook that decides what is asked, if any.
func (s *Source) scriptRules(pager script.Hook) []rule {
	c, paging := &s.Script, &s.Paging
	pages := fmt.Sprintf("the script has %s, so its hooks decide what is asked", pager)
	const counts = "it counts the events of a page, which the script's parseResponse may filter or split"
	return []rule{
		{[]string{"pagination", "limit", "concurrency", "since_param", "each_url", "setup_url", "out"}, !c.Pages,
			"it cannot be used here: " + pages},
		{[]string{"script"}, !c.Pages || !s.Windows.On, "templates cannot read .Window: " + pages},
		{[]string{"on_error"}, !c.Pages || s.OnError != Advance, "it cannot be advance: " + pages},
		{[]string{"records", "out", "format", "each_url"}, !c.Parses,
			"it cannot be used here: the script has parseResponse, which finds the events"},
		{[]string{"pagination"}, !c.Parses || paging.Style != OffsetPaging && (paging.Style != PagePaging || paging.HasMorePath != nil),
			counts + "; page in getNextPage, or use page with has_more_path"},
		{[]string{"max_results"}, !c.Parses, counts},
		{[]string{"limit"}, !c.Parses || !s.Windows.Closed || paging.pages(), "with no pagination, " + counts},
	}
}
