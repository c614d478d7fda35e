package template

import (
	"slices"
	"strings"
)

// In ["{{join "\",\"" $ids}}"] the separator's quotes are JSON syntax, and a quote in an id is text. To
// tell them apart, a string constant has a twin in which marks stand for its quotes and backslashes,
// and a function that is given such a value is run on the twin too.
const marks = "\x01\x02"

var (
	toMarks   = strings.NewReplacer(`"`, marks[:1], `\`, marks[1:])
	fromMarks = strings.NewReplacer(marks[:1], `"`, marks[1:], `\`)
)

// mark returns the twin of a constant, or "" if it needs none.
func mark(constant any) string {
	text, _ := constant.(string)
	return twinOf(text, toMarks.Replace(text))
}

// twinOf returns marked if it has marks and stands for text, else "". That rules out a function that
// treats marks otherwise than quotes, and data that holds what looks like a mark.
func twinOf(text, marked string) string {
	if marked == text || fromMarks.Replace(marked) != text {
		return ""
	}
	return marked
}

// carryMarks returns the twin of the result that f gave for args, or "".
func (f *function) carryMarks(r *render, args []value, result value) string {
	text, isText := result.v.(string)
	if !isText || f.takesRender || f.mutates || !slices.ContainsFunc(args, func(arg value) bool { return arg.marked != "" }) {
		return ""
	}
	twins := slices.Clone(args)
	for i, arg := range args {
		if arg.marked != "" {
			twins[i].v = arg.marked
		}
	}
	twin, _ := f.call(r, twins) // a failure gives no text, so no twin
	marked, _ := twin.v.(string)
	return twinOf(text, marked)
}

// escapeAroundMarks escapes a twin for a JSON string, and turns its marks back.
func escapeAroundMarks(marked string) string {
	var b strings.Builder
	for {
		i := strings.IndexAny(marked, marks)
		if i < 0 {
			return b.String() + escapeJSON(marked)
		}
		b.WriteString(escapeJSON(marked[:i]))
		b.WriteString(fromMarks.Replace(marked[i : i+1]))
		marked = marked[i+1:]
	}
}
