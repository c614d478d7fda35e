package style

import (
	"context"

	"http_loader/internal/config"
	"http_loader/internal/source"
	"http_loader/template"
)

// link follows the Link header.
type link struct{ relation string }

func (*link) name() string { return "link" }

func (l *link) keys() []config.Key {
	return []config.Key{{Name: "link_rel", Value: config.Text(&l.relation), Default: "next", Help: "For `link`: the relation that leads on."}}
}

func (l *link) style(common Common) Style {
	return Style{
		IsLink: true, LooksUp: true, Why: "the Link header offers a next page",
		Next: func(_ context.Context, _ Token, reply *source.Reply, _ int) (Token, error) {
			return linkToken(common.Prefix+"pagination", template.Link(reply.Header, l.relation), reply)
		},
	}
}

// NextLink returns the style that follows rel="next", which needs no key.
func NextLink(common Common) Style { return (&link{relation: "next"}).style(common) }

// linkToken makes a token of the link that a key has found, which may be relative or empty.
func linkToken(key, link string, reply *source.Reply) (Token, error) {
	if link == "" {
		return Token{}, nil
	}
	u, err := source.ParseURL(link, reply.URL)
	if err != nil {
		return Token{}, config.Errorf(key, "the next link: %w", err)
	}
	return Token{u.String()}, nil
}
