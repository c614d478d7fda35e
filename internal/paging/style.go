package paging

import (
	"context"
	"errors"
	"fmt"

	"http_loader/internal/config"
	"http_loader/template"
)

// A style is one way in which APIs page. It only says what follows a page.
type style struct {
	// name tells styles apart whose tokens mean different things.
	name string
	// why says that a page has a next one.
	why string
	// param is where the token is sent, if anywhere. A link's token is instead the whole URL.
	param  string
	isLink bool
	// first is the number of the first page, for a style that counts.
	first    int
	numbered bool
	// next returns the token that follows a page of count events, which is the first if none is offered.
	next func(ctx context.Context, asked token, reply *Reply, count int) (token, error)
}

func newStyle(p config.Paging) style {
	s := findStyle(p)
	s.name, s.why = string(p.Style), whyNext[p.Style]
	// Numbers that were sent under a wrong name, or count pages of another size, would pass over events.
	if s.numbered {
		s.name = fmt.Sprintf("%s %s from %d", p.Style, s.param, p.First)
	}
	if p.Style == config.PagePaging {
		s.name += fmt.Sprintf(", %s %d", p.LimitParam, p.Limit)
	}
	return s
}

func findStyle(p config.Paging) style {
	switch p.Style {
	case config.LinkPaging:
		return linkStyle("pagination", func(_ context.Context, reply *Reply) (any, error) {
			return template.Link(reply.Header, p.LinkRel), nil
		})
	case config.URLPaging:
		return linkStyle("next_url_path", func(ctx context.Context, reply *Reply) (any, error) {
			for _, name := range p.NextURLHeader {
				if link := reply.Header.Get(name); link != "" {
					return link, nil
				}
			}
			return first(ctx, p.NextURLPath, reply.Page.Body)
		})
	case config.CursorPaging:
		return cursorStyle(p)
	case config.PagePaging:
		return numberedStyle(p.PageParam, p.First, func(int) int { return 1 })
	case config.OffsetPaging:
		return numberedStyle(p.OffsetParam, p.First, func(count int) int {
			if count == 0 {
				return p.Limit // the server filtered a whole page away, if it says that there is more
			}
			return count
		})
	}
	return style{next: func(context.Context, token, *Reply, int) (token, error) { return token{}, nil }}
}

func linkStyle(key string, find func(context.Context, *Reply) (any, error)) style {
	return style{isLink: true, next: func(ctx context.Context, _ token, reply *Reply, _ int) (token, error) {
		found, err := find(ctx, reply)
		link, isText := found.(string)
		switch {
		case err != nil:
		case isEmpty(found):
			return token{}, nil
		case !isText:
			err = errors.New("it gives something other than a URL")
		default:
			u, parseErr := parseURL(link, reply.URL)
			if err = parseErr; err == nil {
				return token{u.String()}, nil
			}
		}
		return token{}, &config.Error{Key: key, Err: fmt.Errorf("the next link: %w", err)}
	}}
}

func cursorStyle(p config.Paging) style {
	return style{param: p.CursorParam, next: func(ctx context.Context, _ token, reply *Reply, _ int) (token, error) {
		cursor, err := first(ctx, p.CursorPath, reply.Page.Body)
		switch {
		case err != nil:
			return token{}, &config.Error{Key: "cursor_path", Err: err}
		case isEmpty(cursor) && cursor != 0:
			return token{}, nil
		}
		return token{cursor}, nil
	}}
}

func numberedStyle(param string, first int, step func(count int) int) style {
	s := style{param: param, first: first, numbered: true}
	s.next = func(_ context.Context, asked token, _ *Reply, count int) (token, error) {
		return token{s.number(asked) + step(count)}, nil
	}
	return s
}

func (s style) number(t token) int {
	if number, ok := t.value.(int); ok {
		return number
	}
	return s.first
}

// sent returns what stands for a token in a request, or nil.
func (s style) sent(t token) any {
	if s.numbered {
		return s.number(t)
	}
	return t.value
}
