package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"http_loader/internal/preset"
	"http_loader/internal/secret"
)

var (
	// placeSettings say whose events are read, so they are part of a source's identity.
	placeSettings = []string{"base_url", "org", "account", "tenant", "region"}
	// signInSettings say who reads them. They may change without the position being lost.
	signInSettings = []string{"token", "api_key", "client_id", "client_secret", "private_key", "user"}
	presetSettings = slices.Concat(placeSettings, signInSettings)
)

// presetKeys fill no field of a Source: they only go into the keys that a preset gives.
func presetKeys() group {
	plain, hidden := text(new(string)), credential(new(secret.Text))
	return group{"Presets", []key{
		{"preset", plain, "", "A built-in [preset](presets.md), or the path of a preset file. Any other key overrides the preset's."},
		{"stream", plain, "", "Which of the preset's kinds of event to read."},
		{"base_url", plain, "", "The API's origin: scheme, host and port."},
		{"org", plain, "", "The organization whose events are read."},
		{"account", plain, "", "The account whose events are read."},
		{"tenant", plain, "", "The tenant whose events are read."},
		{"region", plain, "", "The region whose events are read."},
		{"token", hidden, "", "The token to sign in with."},
		{"api_key", hidden, "", "An API key, where the vendor has that beside or in place of a token."},
		{"client_id", plain, "", "The public half of a pair of credentials."},
		{"client_secret", hidden, "", "The secret half."},
		{"private_key", hidden, "", "A private key, or a service account's JSON key."},
		{"user", plain, "", "The user to sign in as."},
	}}
}

// An heir is an input that takes keys from a preset.
type heir struct {
	*parser
	preset *preset.Preset
	stream preset.Stream
	rows   []key
	own    keys // what the user wrote
}

// inherit adds the keys of the input's preset to those that were given. Without one it returns nil.
func (p *parser) inherit(rows []key) (*heir, error) {
	h := &heir{parser: p, rows: rows, own: maps.Clone(p.given)}
	for _, row := range presetKeys().keys {
		if p.given.has(row.name) && !p.given.has("preset") {
			return nil, &Error{row.name, errors.New("it needs preset")}
		}
		if err := p.read(row); err != nil {
			return nil, err
		}
	}
	if !p.given.has("preset") {
		return nil, nil
	}
	var err error
	if h.preset, err = preset.Load(h.plain("preset")); err != nil {
		return nil, &Error{"preset", err}
	}
	if h.stream, err = h.preset.Stream(h.plain("stream")); err != nil {
		return nil, &Error{"stream", err}
	}
	way, err := h.signIn()
	if err != nil {
		return nil, err
	}
	offered := h.stream.Keys.With(way)
	for _, name := range slices.Sorted(maps.Keys(offered)) {
		if err := h.take(name, offered[name]); err != nil {
			return nil, err
		}
	}
	return h, nil
}

// plain returns a setting with its secrets put in.
func (h *heir) plain(name string) string {
	text, _ := h.secrets.Text(h.own[name].text(value{})).Get() // inherit has read them all
	return text
}

// signIn picks the preset's way to sign in that takes the user's settings and has most of the user's
// keys. It picks none for a user who has another.
func (h *heir) signIn() (preset.Keys, error) {
	ways := slices.Clone(h.preset.SignIn)
	if len(ways) == 0 {
		ways = []preset.Keys{nil}
	}
	for _, name := range presetSettings {
		ways = slices.DeleteFunc(ways, func(way preset.Keys) bool {
			return h.own.has(name) && !slices.Contains(h.preset.Uses(h.stream.Keys.With(way)), name)
		})
		if len(ways) == 0 {
			return nil, h.fault(name, "has no use for it here")
		}
	}
	if !slices.ContainsFunc(signInSettings, h.own.has) {
		if ways = slices.DeleteFunc(ways, h.replaces); len(ways) == 0 {
			return nil, nil
		}
	}
	shared := func(way preset.Keys) (n int) {
		for name := range way {
			if h.own.has(name) || h.own.has(name+"_file") {
				n++
			}
		}
		return n
	}
	return slices.MaxFunc(ways, func(a, b preset.Keys) int { return shared(a) - shared(b) }), nil
}

// signInKind matches the start that the keys of one way to sign in share.
var signInKind = regexp.MustCompile(`^(auth_[a-z]+|oauth2|google|aws|hmac)`)

// replaces reports whether the user signs in otherwise: by keys of another kind, or by a header.
func (h *heir) replaces(way preset.Keys) bool {
	kinds := map[string]bool{}
	for name := range h.own {
		if kind := signInKind.FindString(name); kind != "" {
			kinds[kind] = true
		}
	}
	for name := range way {
		if kinds[signInKind.FindString(name)] {
			return false
		}
	}
	wanted := headerNames(cmp.Or(way["auth_header"], "Authorization:"))
	sent := headerNames(h.own["header"].text(value{lines: true}))
	return len(kinds) > 0 || slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(sent, name) })
}

// headerNames returns the name on each line, in lower case.
func headerNames(text string) (names []string) {
	for line := range strings.Lines(text) {
		name, _, _ := strings.Cut(line, ":")
		names = append(names, strings.ToLower(strings.TrimSpace(name)))
	}
	return names
}

// rivals names, for a key of a preset, the user's keys that stand in its place, besides itself and its _file.
var rivals = map[string][]string{
	"oauth2_client_secret": {"oauth2_private_key", "oauth2_private_key_file"},
	"oauth2_private_key":   {"oauth2_client_secret"},
	"next_url_header":      {"next_url_path"},
}

// take adds one of the preset's keys, unless the user has overridden it. Headers are overridden by name.
func (h *heir) take(name, text string) error {
	row, known := find(h.rows, name)
	if _, isSetting := find(presetKeys().keys, name); isSetting || name == "config_file" || name == "secrets_dir" {
		return h.flaw(name, errors.New("it belongs in the input"))
	} else if !known {
		return h.flaw(name, unknown(name, h.rows))
	}
	own := ""
	if name == "header" || name == "auth_header" {
		own = h.own[name].text(row.value)
		text = strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(text)), func(line string) bool {
			return slices.Contains(headerNames(own), headerNames(line)[0])
		}), "")
	} else if slices.ContainsFunc(append([]string{name, name + "_file"}, rivals[name]...), h.own.has) {
		return nil
	}
	text, err := preset.Expand(text, func(setting string) (string, error) { return h.spell(setting, row, text) })
	if text = strings.TrimSpace(strings.TrimSpace(text) + "\n" + own); text != "" {
		h.given[name] = setting{[]string{text}, true}
	}
	return err
}

// spell returns a setting as it must be written in a key's text to remain mere text there.
func (h *heir) spell(name string, in key, around string) (text string, err error) {
	isTemplate := in.value.kind == "template" || in.name == "hmac_message" || in.name == "hmac_header"
	switch {
	case !slices.Contains(signInSettings, name):
		text, err = h.place(name, len(placeSettings))
	case isTemplate:
		return "", h.flaw(in.name, fmt.Errorf("${%s} cannot stand in a template; use auth_header or auth_query", name))
	case !h.own.has(name):
		return "", h.fault(name, "needs it")
	default:
		// Its secrets are left for the key to read, which it does again when they are rotated.
		if text = h.own[name].text(in.value); text != h.plain(name) {
			return text, nil
		}
	}
	switch {
	case name == "base_url":
		return text, err
	case strings.HasSuffix(in.name, "body") && strings.IndexAny(around, "{[") == 0:
		quoted, _ := json.Marshal(text) // a string always marshals
		text = string(quoted[1 : len(quoted)-1])
	case percentEncoded.MatchString(in.name):
		return strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), err
	}
	if isTemplate {
		text = "{{" + strconv.Quote(text) + "}}"
	}
	return text, err
}

// percentEncoded matches the keys that hold a URL or may hold a form.
var percentEncoded = regexp.MustCompile(`(url|body|query|params)$`)

// place returns the checked value of a setting that is not for signing in. Defaults may refer to others
// up to a depth.
func (h *heir) place(name string, depth int) (text string, err error) {
	described := h.preset.Setting(name)
	switch {
	case name == "stream":
		return h.stream.Name, nil
	case !slices.Contains(placeSettings, name) || depth == 0:
		return "", h.flaw("${"+name+"}", errors.New("there is no such setting, or it cannot stand in this default"))
	case h.own.has(name):
		text = h.plain(name)
	case described.Default == "":
		return "", h.fault(name, "needs it")
	default:
		if text, err = preset.Expand(described.Default, func(other string) (string, error) { return h.place(other, depth-1) }); err != nil {
			return "", err
		}
	}
	if name == "base_url" {
		if text = strings.TrimRight(text, "/"); !origin.MatchString(text) {
			return "", h.fault(name, "takes only https:// or http://, a host and perhaps a port")
		}
	}
	if !described.Admits(text) {
		return "", h.fault(name, fmt.Sprintf("cannot use %.60q", h.secrets.Mask(text)))
	}
	return text, nil
}

var origin = regexp.MustCompile(`^(?i)https?://([\pL\pN_.-]+|\[[0-9a-f:.]+\])(:[0-9]+)?$`)

// fault is an error in a setting. It says what the setting is, and what the credential needs.
func (h *heir) fault(name, problem string) error {
	message := "the preset " + h.preset.Name + " " + problem
	if s := h.preset.Setting(name); s.Help != "" {
		if message += ": it is " + s.Help; s.Example != "" {
			message += ", such as " + s.Example
		}
	}
	if choices := h.preset.Choices(); choices != "" && slices.Contains(signInSettings, name) {
		message += ". Sign in with " + choices
	}
	if h.preset.Permission != "" {
		message += ". The API needs " + h.preset.Permission
	}
	return &Error{name, errors.New(message)}
}

// flaw is an error in the preset's file.
func (h *heir) flaw(where string, err error) error {
	return &Error{"preset", fmt.Errorf("%s: %s: %w", h.preset.Name, where, err)}
}

func (h *heir) inherited(name string) bool { return h.given.has(name) && !h.own.has(name) }

// shed drops the preset's keys that make no sense once the user has reshaped the source, and reports
// whether there were any.
func (h *heir) shed(s *Source) (dropped bool) {
	if !slices.ContainsFunc([]string{"pagination", "url", "body", "out"}, h.own.has) {
		return false
	}
	for _, rule := range s.rules(h.given, reads(s.Method, s.URL, s.Header, s.Body)) {
		for _, name := range rule.keys {
			// Without its pagination, a source would quietly read first pages only.
			if !rule.unless && h.inherited(name) && name != "pagination" {
				delete(h.given, name)
				dropped = true
			}
		}
	}
	return dropped
}

// explain says where a faulty key comes from, if the user did not write it.
func (h *heir) explain(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok && h.inherited(fault.Key) {
		return &Error{fault.Key, fmt.Errorf("%w (this key comes from the preset %s)", fault.Err, h.preset.Name)}
	}
	return err
}

// parse reads the keys into a copy of blank, as often as it takes to shed those that are left over.
func (h *heir) parse(blank Source) (*Source, error) {
	blank.Permission = h.preset.Permission
	for {
		s := new(blank)
		if err := h.readAll(s); err != nil {
			return nil, h.explain(err)
		}
		if err := s.finish(h.parser); err == nil || !h.shed(s) {
			return s, h.explain(err)
		}
	}
}
