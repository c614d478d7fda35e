package template

import (
	"cmp"
	"math/big"
	"strings"

	"github.com/itchyny/gojq"

	"http_loader/template/budget"
)

// A queryGuard comes before a built-in function of jq, which cannot be interrupted.
type queryGuard func(m *budget.Meter, v any, args []any) error

// leastComparison is the nanoseconds that comparing two values takes at least.
const leastComparison = 5

// queryGuardOf returns nil for a function whose time and memory go with the top level of its operands.
func queryGuardOf(name string) queryGuard {
	switch name {
	case "_add":
		return func(m *budget.Meter, _ any, args []any) error { return m.Reserve(topSize(args[0]) + topSize(args[1])) }
	case "_subtract":
		return func(m *budget.Meter, _ any, args []any) error { return guardSearch(m, args[0], args[1]) }
	case "_multiply":
		return guardMultiply
	case "_divide":
		return func(m *budget.Meter, _ any, args []any) error { return guardSplit(m, args[0], args[1:]) }
	case "_equal", "_notequal", "_less", "_lesseq", "_greater", "_greatereq":
		return func(m *budget.Meter, _ any, args []any) error { return fitEither(m, args[0], args[1]) }
	case "_index":
		return func(m *budget.Meter, _ any, args []any) error { return guardSearch(m, args[0], args[1]) }
	case "contains", "inside", "bsearch":
		return func(m *budget.Meter, v any, args []any) error { return guardSearch(m, v, args[0]) }
	case "indices", "index", "rindex":
		return guardIndices
	case "sort", "unique", "min", "max", "flatten":
		return func(m *budget.Meter, v any, _ []any) error { return fitWhole(m, v) }
	case "_sort_by", "_unique_by", "_group_by", "_min_by", "_max_by":
		return func(m *budget.Meter, _ any, args []any) error { return fitWhole(m, args[0]) }
	case "tostring":
		return guardToString
	case "tojson", "format", "_tohtml", "_touri", "_tourid", "_tocsv", "_totsv", "_tosh", "_tobase64", "_tobase64d", "halt_error":
		return func(m *budget.Meter, v any, _ []any) error { return reserveText(m, v) }
	case "error":
		return guardError
	case "add", "join":
		return guardJoin
	case "split":
		return guardSplit
	case "explode":
		return func(m *budget.Meter, v any, _ []any) error { return m.Reserve(slotSize * len(textOf(v))) }
	case "fromjson":
		return func(m *budget.Meter, v any, _ []any) error { return m.Reserve(parsedSize(textOf(v))) }
	case "tonumber":
		return func(m *budget.Meter, v any, _ []any) error { return m.FitInteger(3 * leadingDigits(textOf(v))) }
	case "strftime", "strflocaltime":
		return guardStrftime
	case "setpath", "_setpath":
		return guardSetPath
	case "delpaths", "_delpaths":
		return guardDelete
	case "transpose":
		return guardTranspose
	case "_match":
		return guardMatch
	case "jn", "yn":
		return guardBessel
	}
	return nil
}

func textOf(v any) string {
	text, _ := v.(string)
	return text
}

func listOf(v any) []any {
	list, _ := v.([]any)
	return list
}

func leadingDigits(text string) int { return len(text) - len(strings.TrimLeft(text, "+-0123456789")) }

// topSize is what a copy of v takes that shares its members.
func topSize(v any) int {
	switch x := v.(type) {
	case string:
		return len(x)
	case []any:
		return slotSize * len(x)
	case map[string]any:
		return memberSize * len(x)
	case []string:
		return 2 * slotSize * len(x)
	case []int:
		return 2 * slotSize * len(x)
	}
	return 0
}

func guardMultiply(m *budget.Meter, _ any, args []any) error {
	bits := 0
	for i, operand := range args {
		switch x := operand.(type) {
		case string:
			copies, _ := gojq.ToInt(args[1-i])
			return m.Reserve(budget.Times(len(x), copies))
		case map[string]any:
			return guardMerge(m, args[0], args[1])
		case *big.Int:
			bits += x.BitLen()
		}
	}
	return m.FitInteger(bits)
}

// guardMerge reserves the objects that merging b into a makes: one wherever both have one.
func guardMerge(m *budget.Meter, a, b any) error {
	if err := fitEither(m, a, b); err != nil {
		return err
	}
	var size int
	var add func(a, b any)
	add = func(a, b any) {
		left, _ := a.(map[string]any)
		right, _ := b.(map[string]any)
		if left == nil || right == nil || m.Step() != nil {
			return
		}
		size += objectSize + topSize(left) + topSize(right)
		for key, member := range right {
			add(left[key], member)
		}
	}
	add(a, b)
	return m.Reserve(size)
}

// guardSearch is for comparing each element of one list with each of another.
func guardSearch(m *budget.Meter, a, b any) error {
	pairs := budget.Times(len(listOf(a)), len(listOf(b)))
	return cmp.Or(m.Expect(budget.Times(pairs, leastComparison)/2), fitEither(m, a, b))
}

func guardIndices(m *budget.Meter, v any, args []any) error {
	return cmp.Or(m.Reserve(slotSize*len(textOf(v))), guardSearch(m, v, args[0]))
}

func guardToString(m *budget.Meter, v any, _ []any) error {
	if !isContainer(v) {
		return nil
	}
	return reserveText(m, v)
}

// guardError is there because an error's message is its value as JSON.
func guardError(m *budget.Meter, v any, args []any) error {
	if len(args) > 0 {
		v = args[0]
	}
	return reserveText(m, v)
}

func guardJoin(m *budget.Meter, v any, args []any) error {
	size, separator := 0, 0
	if len(args) > 0 {
		separator = topSize(args[0])
	}
	for _, element := range listOf(v) {
		size += separator + topSize(element)
	}
	object, _ := v.(map[string]any)
	for _, member := range object {
		size += separator + topSize(member)
	}
	return m.Reserve(budget.Times(size, 2))
}

func guardSplit(m *budget.Meter, v any, args []any) error {
	return m.Reserve(memberSize * strings.Count(textOf(v), textOf(args[0])))
}

func guardStrftime(m *budget.Meter, _ any, args []any) error {
	const widestField = 1024
	return m.Reserve(widestField * strings.Count(textOf(args[0]), "%"))
}

// guardSetPath is there because an index past the end of a list fills the list up to there.
func guardSetPath(m *budget.Meter, v any, args []any) error {
	path, size := listOf(args[0]), 0
	if len(path) > maxNesting {
		return m.Stop("%v", errTooDeep)
	}
	for _, key := range path {
		list := listOf(v)
		index, isIndex := gojq.ToInt(key)
		switch object, _ := v.(map[string]any); {
		case isIndex && index > len(list):
			size, v = min(size+budget.Times(index, slotSize), m.Memory()+1), nil
		case isIndex && index >= 0 && index < len(list):
			v = list[index]
		default:
			v = object[textOf(key)]
		}
	}
	return m.Reserve(size)
}

// guardDelete is there because gojq sorts the paths, and then sweeps the whole value.
func guardDelete(m *budget.Meter, v any, args []any) error {
	if len(listOf(args[0])) == 0 {
		return nil
	}
	return cmp.Or(fitWhole(m, args[0]), fitWhole(m, v))
}

func guardTranspose(m *budget.Meter, v any, _ []any) error {
	longest := 0
	for _, row := range listOf(v) {
		longest = max(longest, len(listOf(row)))
	}
	return m.Reserve(budget.Times(longest, memberSize+topSize(v)))
}

// guardMatch takes a pattern, its flags and whether it only tests. gojq makes an object for each match and
// each of its groups, and counts the characters before each from the start of the text.
func guardMatch(m *budget.Meter, v any, args []any) error {
	text, pattern, flags := textOf(v), textOf(args[0]), textOf(args[1])
	if args[2] == true || !strings.Contains(flags, "g") {
		return nil
	}
	objects := 1 + strings.Count(pattern, "(")
	if strings.Contains(flags, "i") {
		pattern = "(?i)" + pattern
	}
	if strings.Contains(flags, "m") {
		pattern = "(?s)" + pattern
	}
	matches := countMatches(m, pattern, text, objects*objectSize)
	return cmp.Or(m.Reserve(budget.Times(matches, objects*objectSize)), m.Expect(budget.Times(matches, len(text))/2))
}

// guardBessel is there because these take a step for each order.
func guardBessel(m *budget.Meter, _ any, args []any) error {
	order, _ := gojq.ToInt(args[0])
	return m.Expect(max(order, -order))
}
