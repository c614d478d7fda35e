package decode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"http_loader/template"
)

// A reading is one body being read.
type reading struct {
	walk
	page      Page
	documents int
	kept      []byte
	rewritten []byte // a row of a file, as JSON
}

func (r *Reader) reading(ctx context.Context, from Origin) *reading {
	return &reading{walk: walk{Selection: r.Events, to: r.writer(ctx, from)}}
}

func (g *reading) scannerOf(text []byte, release func(int)) scanner {
	s := newScanner(g.to.ctx, text, release)
	s.mended = &g.to.batch.tally.NotUTF8
	return s
}

// document reads one text: the body, or a file in it.
func (g *reading) document(text *spool, l label) error {
	s := g.scannerOf(text.text(), text.release)
	var start int
	if err := catch(func() { start = s.again(0).space(0) }); err != nil || start == len(s.text) {
		return err
	}
	if text.mapped {
		g.to.batch.memory = inMemory // most of the records will go to a file anyway
	}
	if g.to.KeepText {
		if len(s.text) > MaxValue {
			return fmt.Errorf("%w: a script takes at most %d MiB; ask for smaller pages", ErrTooLarge, MaxValue>>20)
		}
		g.kept = bytes.Clone(s.text)
	}
	if g.documents++; g.query == nil {
		return g.forTemplate(&s, start, l)
	}
	format, err := g.detect(s.text, l)
	if err != nil {
		return err
	}
	if format != JSON && format != NDJSON {
		rewritten, err := g.rewrite(text, format, l)
		if err != nil {
			return err
		}
		defer rewritten.close()
		s = g.scannerOf(rewritten.data, rewritten.release)
	}
	return catch(func() { g.values(&s, format) })
}

// rewrite returns a text of another format as JSON.
func (g *reading) rewrite(text *spool, format Format, l label) (*spool, error) {
	to := newSpool(g.to.mostDerived(), g.to.Dir)
	s := g.scannerOf(text.text(), text.release)
	head := headOf(s.text)
	end := lineEndOf(head)
	err := catch(func() {
		switch format {
		case CSV:
			table, start, err := tableOf(head, len(s.text) > len(head))
			must(err)
			rewriteRows(to, &s, start, table, end)
		case XML:
			doubt, err := fromXML(to, interruptible{s.ctx, text.reader()}, l, g.path, g.to.ID, g.to.Time)
			must(err)
			if !g.allowsNothing {
				g.misfit = cmp.Or(g.misfit, doubt)
			}
		default:
			rewriteRows(to, &s, 0, textRows{g.to.Lines, end}, end)
		}
	})
	if err != nil {
		to.close()
		return nil, err
	}
	return to.seal()
}

// values reads a text of one JSON value, or of several.
func (g *reading) values(s *scanner, format Format) {
	g.scanner = s
	start := s.space(0)
	// Objects that follow each other are rows, and are as the elements of an array to a query.
	if s.at(start) == '{' && len(g.path) == 0 && (g.iterates || !g.fast) && (format == NDJSON || g.several(start)) {
		g.rows(start)
		return
	}
	for i := start; i < len(s.text); i = s.space(i) {
		if i > start && s.at(i) != '{' && s.at(i) != '[' {
			s.finish(i)
		}
		if i > s.horizon {
			s.check(i)
		}
		i = g.value(i, i == start)
	}
}

// several reports whether more follows the value at i.
func (g *reading) several(i int) bool {
	s := g.again(i)
	return s.space(s.skip(i)) < len(s.text)
}

// value reads one JSON value, by the fast path if that applies to it.
func (g *reading) value(start int, first bool) (end int) {
	g.taken, g.built = false, 0
	if g.fast {
		g.page.Body, end = g.down(start, g.to.Need, g.path)
	}
	if !g.taken {
		g.page.Body, end = g.again(start).build(start, g.to.Need.Merge(g.need))
		if g.query != nil && g.misfit == nil {
			g.misfit = g.evaluate(g.page.Body, g.to)
		}
		if errors.Is(g.misfit, errNothing) && g.at(start) == '{' {
			if path := g.again(start).firstList(start); path != "" {
				g.misfit = fmt.Errorf("it gives nothing, though the body has a list at %.100s", path)
			}
		}
	}
	if g.query != nil && g.wantsObject() && g.to.batch.tally.Met == 0 {
		g.page.Excuse = g.excuse(start)
	}
	if g.page.JSON = nil; first && g.documents == 1 && len(g.text) <= smallBody && g.space(end) == len(g.text) {
		g.page.JSON = bytes.Clone(g.text)
	}
	return end
}

// fitsNothing reports whether a body with no text is a page without events. Where an object or JSON is
// expected, it is more likely a fault. One that is not bare was packed by someone who meant it.
func (g *reading) fitsNothing(l label, bare bool) bool {
	if g.wantsObject() {
		return catch(func() { g.misfit = g.evaluate(nil, g.to) }) == nil && g.misfit == nil && g.to.batch.Len() == 0
	}
	saysJSON := g.to.Format == JSON || g.to.Format == AutoFormat && strings.HasSuffix(l.mediaType, "json") && !l.saysNDJSON()
	return g.allowsNothing || !bare || !saysJSON
}

// firstList returns the path below the object at i to a list of objects, or "" for none.
func (s *scanner) firstList(i int) (path string) {
	s.skipObject(i, func(name []byte, value int) {
		switch name := "." + string(name); {
		case path != "" || strings.HasPrefix(name, ".error"):
		case s.at(value) == '[' && s.at(s.space(value+1)) == '{':
			path = name
		case s.at(value) == '{' && s.depth < 4:
			if below := s.firstList(value); below != "" {
				path = name + below
			}
		}
	})
	return path
}

var excuseNeed = &template.Need{Keys: map[string]*template.Need{"error": {Depth: template.Whole}, "errors": {Depth: template.Whole}}}

func (g *reading) excuse(start int) any {
	body, _ := g.again(start).build(start, excuseNeed)
	object, _ := body.(map[string]any)
	return cmp.Or(object["error"], object["errors"])
}

// rows reads values that stand for the elements of an array.
func (g *reading) rows(i int) {
	var all []any
	if !g.fast {
		g.limit, g.built = i+MaxValue, 0
	}
	last := i
	for ; i < len(g.text); i = g.space(i) {
		if last = i; i > g.horizon {
			g.check(i)
		}
		if g.fast {
			i = g.element(i)
		} else {
			var row any
			row, i = g.whole(i)
			all = append(all, row)
		}
	}
	if !g.fast && g.misfit == nil {
		g.misfit = g.evaluate(all, g.to)
	}
	if g.page.Body, g.page.JSON = nil, nil; g.to.Need != nil {
		g.page.Body, _ = g.again(last).build(last, g.to.Need)
	}
}

// forTemplate reads the body for an out template: as JSON, or else as text, unless JSON is what was
// meant or is needed.
func (g *reading) forTemplate(s *scanner, start int, l label) error {
	if g.documents > 1 {
		return errors.New("out cannot read several files; use records")
	}
	g.scanner = s
	err := catch(func() { s.finish(g.value(start, true)) })
	syntax, notJSON := errors.AsType[*syntaxError](err)
	if !notJSON {
		return err
	}
	head := headOf(s.text[start:])
	switch needed := g.to.NeedsJSON; {
	case (head[0] == '{' || head[0] == '[') && (needed || syntax.cutOff || l.says("json") && !syntax.trailing):
		return syntax
	case needed && isHTML(head):
		return errHTML
	case needed:
		return fmt.Errorf("the body is not JSON; its content type is %q", l.mediaType)
	case len(s.text) > MaxValue:
		return errValueTooLarge
	}
	if err := refuseBinary(head); err != nil {
		return l.unreadable(err)
	}
	g.page, g.taken, g.misfit = Page{Body: string(s.text)}, false, nil
	return nil
}
