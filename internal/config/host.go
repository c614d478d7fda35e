package config

import (
	"regexp"
	"strings"
)

// hostKeys matches the keys that belong to Fluent Bit or to Calyptia Core. Which of them reach a
// plugin depends on the version.
var hostKeys = regexp.MustCompile(`^(name|alias|tag|log_level|log_suppress_interval|routable|routes|threaded|` +
	`mem_buf_limit|active|condition|rate_gate|rate_window|(core|storage|thread|net|rate_gate|telemetry|_debug)\..*)$`)

func isHostKey(name string) bool { return hostKeys.MatchString(name) }

// actionOrBreak matches a template action, in which `\n` is Go's, or a `\n` outside one.
var actionOrBreak = regexp.MustCompile(`\{\{.*?\}\}|(\\r)?\\n`)

// fromClassic undoes the limits of the classic format, which keeps the quotes around a value and has
// no way to write a line break. Fluent Bit does not tell a plugin which format it read.
func fromClassic(text string, lines bool) string {
	if strings.Contains(text, "\n") {
		return text
	}
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		quote := text[:1]
		text = text[1:last]
		if strings.Count(text, quote) == strings.Count(text, `\`+quote) {
			text = strings.NewReplacer(`\\`, `\`, `\`+quote, quote).Replace(text)
		}
	}
	if !lines {
		return text
	}
	return actionOrBreak.ReplaceAllStringFunc(text, func(match string) string {
		if strings.HasPrefix(match, "{{") {
			return match
		}
		return "\n"
	})
}
