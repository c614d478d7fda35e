package template

import (
	"slices"
	"strings"
)

// In ["{{join "\",\"" $ids}}"] the separator's quotes are JSON syntax, and a quote in an id is text. To
// tell them apart, a string constant has a marked copy, in which control characters stand for its quotes
// and backslashes. In a request body, a function that is given such a value is run again on the marked
// copy, which shows where in its result the constant's quotes have gone.
const marks = "\x01\x02"

var (
	toMarks   = strings.NewReplacer(`"`, marks[:1], `\`, marks[1:])
	fromMarks = strings.NewReplacer(marks[:1], `"`, marks[1:], `\`)
)

// mark returns the marked copy of a constant, or "" if it needs none.
func mark(constant any) string {
	text, _ := constant.(string)
	return checkMarks(text, toMarks.Replace(text))
}

// checkMarks returns marked if it has marks and stands for text, else "". That rules out a function that
// treats marks otherwise than quotes, and data that holds what looks like a mark.
func checkMarks(text, marked string) string {
	if marked == text || fromMarks.Replace(marked) != text {
		return ""
	}
	return marked
}

// carryMarks returns the marked copy of the result that f gave for args, or "".
func (f *function) carryMarks(r *render, args []value, result value) string {
	text, isText := result.v.(string)
	if !isText || f.takesRender || f.mutates || !slices.ContainsFunc(args, func(arg value) bool { return arg.marked != "" }) {
		return ""
	}
	copies := slices.Clone(args)
	for i, arg := range args {
		if arg.marked != "" {
			copies[i].v = arg.marked
		}
	}
	again, _ := f.call(r, copies) // a failure gives no text, so no marks
	marked, _ := again.v.(string)
	return checkMarks(text, marked)
}

// escapeAroundMarks escapes a marked copy for a JSON string, and turns its marks back.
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
