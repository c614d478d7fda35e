package verify

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// choose returns the column that has the ids of so many events. It is nil if no value is an id. Small numbers may
// be ids by chance, and other ids may be those of related events, so doubt is an error.
func (all *columns) choose(events int) (*column, error) {
	ranked := slices.DeleteFunc(slices.Clone(all.list), func(c *column) bool { return c.found == 0 })
	slices.SortFunc(ranked, func(a, b *column) int {
		return cmp.Or(b.found-a.found, a.ours-b.ours, len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	all.expectShallowest(ranked)
	for _, c := range all.list {
		suspect := c.expected || len(ranked) == 0 && all.shape.numeric
		if err := all.checkWhole(c); err != nil && suspect && !slices.ContainsFunc(ranked, all.isSound) {
			return nil, err
		}
	}
	if all.overflowed && all.only == "" && !slices.ContainsFunc(ranked, all.isSound) {
		return nil, wrongFile("it has too many columns to try; export fewer, or name the one with --column")
	}
	if len(ranked) == 0 {
		return nil, nil
	}
	best := ranked[0]
	known := slices.IndexFunc(ranked, all.isSound)
	if known >= 0 && (2*ranked[known].found >= best.found || ranked[known].unguessable > 0 && best.unguessable == 0) {
		return ranked[known], nil
	}
	if err := all.checkWhole(best); err != nil {
		return nil, err
	}
	for _, rival := range ranked[1:] {
		near := 2*rival.found > best.found || all.isSound(rival) && best.unguessable == 0
		if near && !slices.Equal(rival.marks, best.marks) {
			return nil, wrongFile("both %q (%d) and %q (%d) have values that are ids of the API; name the right one with --column",
				best.name, best.found, rival.name, rival.found)
		}
	}
	if best.unguessable == 0 && 2*best.found <= min(events, best.values) && all.only == "" {
		return nil, wrongFile("only %d of the %d values of %q are ids of the API, which may be chance; if it does have the ids, name it with --column",
			best.found, best.values, best.name)
	}
	return best, nil
}

// expectShallowest takes actor.id for another id where there is an id above it.
func (all *columns) expectShallowest(ranked []*column) {
	depth := math.MaxInt
	for _, c := range ranked {
		if c.expected {
			depth = min(depth, strings.Count(c.name, "."))
		}
	}
	for _, c := range all.list {
		c.expected = c.expected && strings.Count(c.name, ".") <= depth
	}
}

// isSound reports whether a column is meant to have the ids, and has them undamaged.
func (all *columns) isSound(c *column) bool {
	return (c.expected || c.ours > 0) && all.checkWhole(c) == nil
}

// checkWhole refuses a column that has been through a program which took its ids for numbers.
func (all *columns) checkWhole(c *column) error {
	ruined := c.scientific
	if all.shape.precise && !c.precise {
		ruined = cmp.Or(ruined, c.rounded)
	}
	if ruined == "" {
		return nil
	}
	return wrongFile("the ids in %q have been rounded, as in %.40s, which spreadsheets do to long numbers; "+
		"export them again, and keep that column as text", c.name, ruined)
}

// noMatch says that an export has none of so many ids, of which example is one.
func (all *columns) noMatch(events int, example string) error {
	var names []string
	for _, c := range all.list {
		if c.values > 0 {
			names = append(names, c.name)
		}
	}
	slices.Sort(names)
	switch {
	case len(names) == 0 && all.only != "" && len(all.list) > 0:
		return wrongFile("it has no values under %q; leave --column out, and the ids are looked for everywhere", all.only)
	case len(names) == 0:
		return wrongFile("it has no rows; %s", adviceIfEmpty)
	}
	return wrongFile("none of the %d ids that the API has in this range, such as %.80q, is in %s, so it may be of another source "+
		"or time, or lack the ids; %s", events, example, some(names), adviceIfEmpty)
}

// some lists the first few names.
func some(names []string) string {
	const shown = 8
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, fmt.Sprintf("%.60q", name))
	}
	if len(names) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(quoted, ", ")
}
