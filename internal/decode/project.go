package decode

import (
	"http_loader/internal/decode/format"
	"http_loader/template"
)

// A projector is the fast path for a query that only picks parts of each element. It puts the result
// together from their text, so nothing is built.
type projector struct {
	picked []template.Member
	top    members
	text   []byte
}

func newProjector(picked []template.Member) *projector {
	p := &projector{picked: picked}
	for _, member := range picked {
		p.top.add(member.Path[0])
	}
	return p
}

// project returns the result for the element at i. It gives nil where jq would fail, which is for the
// general evaluator to say.
func (p *projector) project(s *scanner, i int) (text []byte, end int) {
	if s.at(i) != '{' {
		return nil, 0
	}
	clear(p.top.offsets)
	end = s.skipObject(i, p.top.visit)
	if end-i > MaxValue {
		return nil, 0
	}
	p.text = append(p.text[:0], '{')
	for _, member := range p.picked {
		at, ok := s.find(p.top.offset(member.Path[0]), member.Path[1:])
		if !ok {
			return nil, 0
		}
		p.text = format.AppendName(p.text, member.Name)
		if at == 0 {
			p.text = append(p.text, "null"...)
		} else {
			p.text = append(p.text, s.text[at:s.skip(at)]...)
		}
	}
	p.text = append(p.text, '}')
	return p.text, end
}

// find returns where the value at a path below i stands, or 0 if there is none, as for an i of 0. It is
// not ok if the path leads into something that is neither an object nor null.
func (s *scanner) find(i int, path []string) (at int, ok bool) {
	for _, wanted := range path {
		if i == 0 || s.at(i) != '{' {
			return 0, i == 0 || s.at(i) == 'n'
		}
		object := i
		i = 0
		s.skipObject(object, func(name []byte, value int) {
			if string(name) == wanted {
				i = value
			}
		})
	}
	return i, true
}
