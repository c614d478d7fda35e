package decode

import "strings"

// Excerpt returns the start of a text from a server, on one line, for a message.
func Excerpt(text string) string {
	const length = 300
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > length {
		return string(runes[:length]) + "…"
	}
	return string(runes)
}
