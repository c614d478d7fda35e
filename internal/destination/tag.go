package destination

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
)

// A pattern is the tags that records may have: text in which * stands for anything.
type pattern string

const anything pattern = "*"

// takes reports whether the plugin's match or match_regex fits any tag of the pattern.
func (p Plugin) takes(tags pattern) bool {
	if expression := p.Get("match_regex"); expression != "" && tags.fitsRegexp(expression) {
		return true
	}
	if p.MatchRegex != nil && (strings.Contains(string(tags), "*") || p.MatchRegex(string(tags))) {
		return true
	}
	match := p.Get("match")
	return match != "" && tags.overlaps(pattern(match))
}

// overlaps reports whether some tag is in both patterns.
func (p pattern) overlaps(other pattern) bool {
	a, b := strings.Split(string(p), "*"), strings.Split(string(other), "*")
	if len(a) == 1 {
		return contains(b, a[0])
	}
	if len(b) == 1 {
		return contains(a, b[0])
	}
	// Each has a wildcard with room for the other's middle, so only their ends can differ.
	endA, endB := a[len(a)-1], b[len(b)-1]
	return (strings.HasPrefix(a[0], b[0]) || strings.HasPrefix(b[0], a[0])) &&
		(strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// contains reports whether a tag is the pieces, with anything between them.
func contains(pieces []string, tag string) bool {
	if len(pieces) == 1 {
		return tag == pieces[0]
	}
	rest, found := strings.CutPrefix(tag, pieces[0])
	if !found {
		return false
	}
	for _, piece := range pieces[1 : len(pieces)-1] {
		_, rest, found = strings.Cut(rest, piece)
		if !found {
			return false
		}
	}
	return strings.HasSuffix(rest, pieces[len(pieces)-1])
}

// fitsRegexp reports whether the expression may match at the start of some tag of the pattern, which is
// where Fluent Bit tries it. It searches the pairs of an instruction and a place in the pattern.
func (p pattern) fitsRegexp(expression string) bool {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil || strings.HasPrefix(expression, "/") {
		return true // only Fluent Bit's library can read it
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return true
	}
	type state struct {
		instruction uint32
		at          int
	}
	text := []rune(string(p))
	seen := map[state]bool{}
	for todo := []state{{uint32(program.Start), 0}}; len(todo) > 0; { //nolint:gosec // an index into the program
		s := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if seen[s] {
			continue
		}
		seen[s] = true
		wildcard := s.at < len(text) && text[s.at] == '*'
		if wildcard {
			todo = append(todo, state{s.instruction, s.at + 1})
		}
		switch inst := &program.Inst[s.instruction]; inst.Op {
		case syntax.InstMatch:
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, state{inst.Out, s.at}, state{inst.Arg, s.at})
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, state{inst.Out, s.at})
		case syntax.InstEmptyWidth:
			if mayHold(syntax.EmptyOp(inst.Arg), s.at, len(text)) { //nolint:gosec // Arg holds an EmptyOp
				todo = append(todo, state{inst.Out, s.at})
			}
		default:
			if wildcard {
				todo = append(todo, state{inst.Out, s.at})
			} else if s.at < len(text) && inst.MatchRune(text[s.at]) {
				todo = append(todo, state{inst.Out, s.at + 1})
			}
		}
	}
	return false
}

// mayHold judges ^ and $ at a place in a pattern. Word boundaries get the benefit of the doubt.
func mayHold(assertion syntax.EmptyOp, at, length int) bool {
	switch {
	case assertion&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0:
		return at == 0
	case assertion&(syntax.EmptyEndText|syntax.EmptyEndLine) != 0:
		return at == length
	}
	return true
}

// accessor finds what Fluent Bit fills in: a group of a regular expression, the tag or a part of it, or a record's member.
var accessor = regexp.MustCompile(`\$(?:\d|TAG(?:\[(\d+)\])?|(?:'[^']*'|[^., "])+)`)

// rewrite returns the tags that a rule's new tag gives to records of the pattern.
func (p pattern) rewrite(newTag string) pattern {
	return pattern(accessor.ReplaceAllStringFunc(newTag, func(found string) string {
		if found == "$TAG" {
			return string(p)
		}
		if n, err := strconv.Atoi(accessor.FindStringSubmatch(found)[1]); err == nil {
			return string(p.part(n))
		}
		return string(anything)
	}))
}

// part returns $TAG[n]. A wildcard may hold dots, so the parts from there on are unknown.
func (p pattern) part(n int) pattern {
	parts := strings.Split(string(p), ".")
	unknown := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(part, "*") })
	switch {
	case unknown >= 0 && n >= unknown:
		return anything
	case n < len(parts):
		return pattern(parts[n])
	}
	return ""
}
