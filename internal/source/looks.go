package source

import (
	"cmp"
	"hash/crc32"
	"maps"
	"strings"
	"time"

	"http_loader/internal/decode"
	"http_loader/template"
)

const (
	// maxMarks bounds the members that Looks knows. Further ones are never unusual.
	maxMarks = 128
	// varied is the Value of a member that has had several.
	varied = 1
)

// Looks is what surrounds the events in an API's good answers, as it is stored. It holds only checksums. Positions
// share its map, which is therefore replaced, and never changed.
type Looks struct {
	// Paged says that an answer has had events, and Idle that one without any has been good too.
	Paged bool `json:"paged,omitempty"`
	Idle  bool `json:"idle,omitempty"`
	// Arrays says that an answer has been one, and Objects that an answer has been one event.
	Arrays  bool `json:"arrays,omitempty"`
	Objects bool `json:"objects,omitempty"`
	// Listless says that such an answer has had no list.
	Listless bool            `json:"listless,omitempty"`
	Marks    map[uint32]mark `json:"marks,omitempty"`
	// Complaint is the one that has lasted beside events.
	Complaint uint32 `json:"complaint,omitempty"`
	// Odd is the answer without events that is yet to be proved good or bad, and OddSince when it first came.
	Odd      oddity    `json:"odd,omitzero"`
	OddSince time.Time `json:"odd_since,omitzero"`
	// Relieved says that a good answer has come since it last stood for a whole range.
	Relieved bool `json:"relieved,omitempty"`
	// Mixed says that it has taken the place of another.
	Mixed bool `json:"mixed,omitempty"`
}

// A mark is what one member has been: blank, or a Value, or both.
type mark struct {
	Blank bool   `json:"b,omitempty"`
	Value uint32 `json:"v,omitempty"`
}

// A sign is a member that could say how a request went: a flag, words or a list. Numbers, ids and links
// differ from page to page, and say nothing of that.
type sign struct {
	Name  uint32 `json:"n"`
	Value uint32 `json:"v,omitempty"` // 0 for false
	Flag  bool   `json:"f,omitempty"`
}

func checksum(text string) uint32 { return max(varied+1, crc32.ChecksumIEEE([]byte(text))) }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// gist returns the checksum of a text without its digits, which tell one occasion from another.
func gist(text string) uint32 {
	return checksum(strings.Join(strings.FieldsFunc(text, isDigit), ""))
}

func signOf(m decode.Member) (s sign, is bool) {
	switch value := m.Value.(type) {
	case bool:
		s.Flag, is = true, true
		if value {
			s.Value = checksum("true")
		}
	case string:
		is = value != "" && (strings.Contains(value, " ") || !strings.ContainsFunc(value, isDigit) && !strings.ContainsAny(value, "/=#"))
		s.Value = gist(value)
	case decode.List:
		s.Value, is = checksum("list"), !value.Empty
	}
	if is {
		s.Name = checksum(m.Name())
	}
	return s, is
}

func (l *Looks) knows(s sign) bool {
	m, known := l.Marks[s.Name]
	switch {
	case !known:
		return len(l.Marks) >= maxMarks
	case s.Value == 0:
		return m.Blank
	}
	return m.Value == s.Value || m.Value == varied
}

func (l *Looks) add(s sign) {
	if l.knows(s) {
		return
	}
	marks := make(map[uint32]mark, len(l.Marks)+1)
	maps.Copy(marks, l.Marks)
	m := marks[s.Name]
	switch {
	case s.Value == 0:
		m.Blank = true
	case m.Value == 0:
		m.Value = s.Value
	default:
		m.Value = varied
	}
	marks[s.Name], l.Marks = m, marks
}

// learn takes an answer for a good one.
func (l *Looks) learn(o *decode.Outline, hasEvents bool) {
	for _, m := range o.Members {
		if s, is := signOf(m); is {
			l.add(s)
		}
	}
	l.Arrays, l.Relieved = l.Arrays || o.Array, l.Odd != oddity{}
	if hasEvents {
		l.Paged = true
	} else {
		l.Idle, l.Listless = true, l.Listless || !o.Listed
	}
}

// An oddity is how an answer differs from the good ones. Of each kind of sign, it has the first.
type oddity struct {
	Listless bool `json:"listless,omitempty"`
	Flag     sign `json:"flag,omitzero"`
	Words    sign `json:"words,omitzero"`
}

// weight counts the ways in which it differs.
func (o oddity) weight() (n int) {
	for _, differs := range []bool{o.Listless, o.Flag != sign{}, o.Words != sign{}} {
		if differs {
			n++
		}
	}
	return n
}

// oddityOf compares an answer without events with the good ones. What the config reads of it is left to the config.
func (l *Looks) oddityOf(o *decode.Outline, read *template.Need) oddity {
	odd := oddity{Listless: !o.Listed && !l.Listless}
	for _, m := range o.Members {
		s, is := signOf(m)
		switch {
		case !is || m.ReadBy(read) || l.knows(s):
		case !s.Flag && odd.Words == sign{}:
			odd.Words = s
		case s.Flag && odd.Flag == sign{} && (s.Value == 0 || l.Paged):
			odd.Flag = s
		}
	}
	return odd
}

// alarm returns a flag or a list that has come up beside events, where the pages before had none.
func (l *Looks) alarm(o *decode.Outline, read *template.Need) (name string) {
	for _, m := range o.Members {
		if _, isText := m.Value.(string); isText || !l.Paged || decode.IsEmpty(m.Value) || m.ReadBy(read) {
			continue
		}
		if s, is := signOf(m); is && !l.knows(s) {
			return m.Name()
		}
	}
	return ""
}

// Explained reports whether pages with events have since shown all that was odd about the answer in doubt.
func (l *Looks) Explained() bool {
	known := func(s sign) bool { return s == sign{} || l.knows(s) }
	return !l.Mixed && !l.Odd.Listless && known(l.Odd.Flag) && known(l.Odd.Words)
}

// Settle ends the doubt about an answer, without taking it for a good one.
func (l *Looks) Settle() {
	l.Odd, l.OddSince, l.Mixed, l.Relieved = oddity{}, time.Time{}, false, false
}

// TakeFrom adds what other answers have shown to be good.
func (l *Looks) TakeFrom(more Looks) {
	l.Paged, l.Idle, l.Arrays, l.Listless = l.Paged || more.Paged, l.Idle || more.Idle, l.Arrays || more.Arrays, l.Listless || more.Listless
	l.Objects, l.Complaint = l.Objects || more.Objects, cmp.Or(more.Complaint, l.Complaint)
	for name, m := range more.Marks {
		if m.Blank {
			l.add(sign{Name: name})
		}
		if m.Value != 0 {
			l.add(sign{Name: name, Value: m.Value})
		}
	}
}
