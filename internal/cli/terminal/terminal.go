// Package terminal is what the command needs to share a terminal with a person.
package terminal

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/sys/unix"
)

// Is reports whether a file is a terminal.
func Is(file *os.File) bool {
	_, _, is := size(file)
	return is
}

func size(file *os.File) (columns, rows int, ok bool) {
	window, err := unix.IoctlGetWinsize(int(file.Fd()), unix.TIOCGWINSZ)
	switch {
	case err != nil:
		return 0, 0, false
	case window.Col == 0 || window.Row == 0: // a serial line, or a terminal that nobody has sized
		return 80, 24, true
	}
	return int(window.Col), int(window.Row), true
}

// Safe spells out the characters that would steer a terminal or reorder its text. Line breaks and tabs
// stay, and JSON stays JSON.
func Safe(text string) string {
	var safe strings.Builder
	for _, c := range text {
		if c != '\n' && c != '\t' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			fmt.Fprintf(&safe, `\u%04x`, c)
		} else {
			safe.WriteRune(c)
		}
	}
	return safe.String()
}

// Plural gives a count with its noun.
func Plural[N int | int64 | uint64](n N, noun string) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if n != 1 {
		noun += "s"
	}
	return digits + " " + noun
}

// A Screen writes whole lines to a file, above a footer that may change. It is safe for concurrent use.
type Screen struct {
	file *os.File

	mu     sync.Mutex
	footer string
}

// NewScreen returns a Screen without a footer.
func NewScreen(file *os.File) *Screen { return &Screen{file: file} }

func (s *Screen) Write(lines []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, err := s.file.WriteString(s.erasure() + string(lines) + s.footer); err != nil {
		return 0, err
	}
	return len(lines), nil
}

// erasure takes the footer away, and leaves the cursor where it began.
func (s *Screen) erasure() string {
	if s.footer == "" {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", strings.Count(s.footer, "\n"))
}

// SetFooter replaces the footer, if the file is a terminal. Lines are cut to fit, as one that wrapped
// could not be erased.
func (s *Screen) SetFooter(lines []string) {
	columns, rows, ok := size(s.file)
	if !ok || os.Getenv("TERM") == "dumb" {
		return
	}
	var footer strings.Builder
	for _, line := range lines[:min(len(lines), rows/2)] {
		fmt.Fprintf(&footer, "%.*s\n", columns-1, Safe(line))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if footer.String() != s.footer {
		_, _ = s.file.WriteString(s.erasure() + footer.String()) // a terminal that has gone needs no footer
		s.footer = footer.String()
	}
}
