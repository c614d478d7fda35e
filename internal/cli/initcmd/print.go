package initcmd

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"http_loader/internal/config"
)

const (
	indent = "      "
	width  = 110
)

// YAML returns a Fluent Bit config with the source, and a comment on each finding.
func (r *Result) YAML() string {
	var out strings.Builder
	comment(&out, "", fmt.Sprintf("Written by http-loader init from %d requests. Read each comment that does not say %q, "+
		"then check it with `http-loader try -c FILE`.", r.Requests, Verified))
	if r.Preset != "" {
		comment(&out, "", "Note: "+presetAdvice(r.Preset)+".")
	}
	if len(r.Secrets) > 0 {
		comment(&out, "", "Put each secret in the environment, or in a file of its name in secrets_dir: "+strings.Join(r.Secrets, ", ")+".")
	}
	out.WriteString("pipeline:\n  inputs:\n    - name: " + config.PluginName + "\n")
	write(&out, Keys{{"alias", r.alias()}}.With(r.Request...))
	for _, f := range r.findings() {
		out.WriteString("\n")
		comment(&out, indent, string(f.Certainty)+": "+f.Why)
		write(&out, f.Keys)
	}
	out.WriteString("\n  outputs:\n    - name: stdout\n      match: '*'\n      format: json_lines\n")
	return out.String()
}

var notInAlias = regexp.MustCompile(`[^a-z0-9]+`)

// alias names the source after its endpoint. With one, editing the request keeps the position.
func (r *Result) alias() string {
	u, err := url.Parse(r.Request.Get("url"))
	if err != nil || strings.Contains(u.Path, "{{") {
		return "api"
	}
	name := u.Path[max(0, strings.LastIndex(strings.TrimSuffix(u.Path, "/"), "/")):]
	if net.ParseIP(u.Hostname()) == nil {
		name = u.Hostname() + name
	}
	return cmp.Or(strings.Trim(notInAlias.ReplaceAllString(strings.ToLower(name), "-"), "-"), "api")
}

func write(out *strings.Builder, keys Keys) {
	for _, key := range keys {
		if key.Name == "url" || key.Name == "header" || key.Name == "body" {
			key.Value = strings.ReplaceAll(key.Value, "${", `{{"$"}}{`) // Fluent Bit would take it for a variable
		}
		fmt.Fprintf(out, "%s%s: %s\n", indent, key.Name, scalar(key.Value))
	}
}

var bare = regexp.MustCompile(`^\.?\w[\w./-]*$`)

func scalar(text string) string {
	switch lines := strings.ReplaceAll(text, "\n", ""); {
	case bare.MatchString(text) && !strings.EqualFold(text, "null"):
		return text
	case strings.ContainsFunc(lines, unprintable) || lines != text && text != strings.TrimSpace(text):
		return strconv.Quote(text) // YAML has all of Go's escapes
	case lines != text:
		return "|-" + strings.ReplaceAll("\n"+text, "\n", "\n"+indent+"  ")
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

// oneLine keeps a server's text from moving a terminal's cursor.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unprintable), " ")
}

// comment wraps a text of our own. No comment quotes the API.
func comment(out *strings.Builder, indent, text string) {
	line := indent + "#"
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > width {
			out.WriteString(line + "\n")
			line = indent + "#"
		}
		line += " " + word
	}
	out.WriteString(line + "\n")
}
