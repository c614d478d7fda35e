package files

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A rotated log is looked for so many directories below its own, among so many names.
const (
	searchDepth = 4
	searchNames = 20_000
)

// A neighbour is a file in or below the directory of a log.
type neighbour struct {
	path string
	stat stat
}

// neighbours are those of one directory.
type neighbours struct {
	byName []neighbour // without their directories
	byID   map[fileID]neighbour
}

// near lists a directory's neighbours, once in a scan.
func (s *scan) near(dir string) neighbours {
	if known, ok := s.neighbours[dir]; ok {
		return known
	}
	t := newTree(s.tree.ctx, s.Exclude) // its faults are of no concern, as path need not match them
	near := neighbours{byID: map[fileID]neighbour{}}
	level, names := []string{dir}, 0
	for range searchDepth + 1 {
		var below []string
		for i := 0; i < len(level) && names < searchNames; i++ {
			for _, entry := range t.list(level[i]) {
				name := path.Join(level[i], entry.Name())
				names++
				if entry.IsDir() {
					below = append(below, name)
				} else if now, ok := t.regular(name); ok && entry.Type().IsRegular() {
					near.byID[now.id] = neighbour{name, now}
					near.byName = append(near.byName, neighbour{name, now})
				}
			}
		}
		level = below
	}
	slices.SortStableFunc(near.byName, func(a, b neighbour) int { return a.compareName(path.Base(b.path)) })
	s.neighbours[dir] = near
	return near
}

func (n neighbour) compareName(name string) int { return strings.Compare(path.Base(n.path), name) }

func newestFirst(all []neighbour) []neighbour {
	return slices.SortedStableFunc(slices.Values(all), func(a, b neighbour) int { return cmp.Compare(b.stat.changed, a.stat.changed) })
}

func (near neighbours) startingAs(prefix string) []neighbour {
	first, _ := slices.BinarySearchFunc(near.byName, prefix, neighbour.compareName)
	end, _ := slices.BinarySearchFunc(near.byName, prefix+"\xff", neighbour.compareName)
	return near.byName[first:end]
}

// isRotatedFromAnother reports whether a name that starts as a log's does is that of another log, with numbers.
func (near neighbours) isRotatedFromAnother(name, log string) bool {
	base := path.Base(name)
	for end := len(stemOf(log)) + 1; end < len(base); end++ {
		for _, other := range near.startingAs(base[:end] + path.Ext(log)) {
			if numbersIn(name, other.path) != "" {
				return true
			}
		}
	}
	return false
}
