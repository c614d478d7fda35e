package style

import (
	"context"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/template"
)

// nextURL follows a URL in the body, or in a header of the API's own.
type nextURL struct {
	path    *template.Query
	headers []string
	// prefix is that of its keys.
	prefix string
}

func (*nextURL) name() string { return "next_url" }

func (n *nextURL) keys() []config.Key {
	return []config.Key{
		{Name: "next_url_path", Value: config.Query(&n.path), Help: "For `next_url`: the next URL, in the body, `$headers` or `$links`."},
		{Name: "next_url_header", Value: config.List(&n.headers), Rivals: []string{"next_url_path"}, Help: "For `next_url`: the header that holds it."},
	}
}

func (n *nextURL) style(common Common) Style {
	n.prefix = common.Prefix
	path, header := n.prefix+"next_url_path", n.prefix+"next_url_header"
	return Style{
		LooksUp: n.path == nil || n.path.IsLookup(),
		IsLink:  true, Why: "the response offers a next URL", Need: source.NeedOf(n.path), Next: n.next,
		Rules: []config.Rule{config.Unless(n.path != nil || n.headers != nil, "next_url needs "+path+" or "+header, n.prefix+"pagination").
			DependsOn(path, header)},
	}
}

func (n *nextURL) next(ctx context.Context, _ Token, reply *source.Reply, _ int) (Token, error) {
	key := n.prefix + "next_url_path"
	for _, name := range n.headers {
		if link := reply.Header.Get(name); link != "" {
			return linkToken(key, link, reply)
		}
	}
	found, err := reply.First(ctx, n.path)
	link, isText := found.(string)
	switch {
	case err != nil:
		return Token{}, config.Errorf(key, "the next link: %w", err)
	case !isText && !decode.IsEmpty(found):
		return Token{}, config.Errorf(key, "the next link: it gives something other than a URL")
	}
	return linkToken(key, link, reply)
}
