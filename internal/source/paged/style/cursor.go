package style

import (
	"context"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/template"
)

// cursor sends back a value that the response offers.
type cursor struct {
	path  *template.Query
	param string
	alone bool
	// prefix is that of its keys.
	prefix string
}

func (*cursor) name() string { return "cursor" }

func (c *cursor) keys() []config.Key {
	return []config.Key{
		{Name: "cursor_path", Value: config.Query(&c.path), Help: "For `cursor`: the next cursor, in the body or in `$headers`."},
		{Name: "cursor_param", Value: config.Text(&c.param), Help: "Where the cursor is sent. Or let a template read `.Cursor`."},
		{Name: "cursor_only", Value: config.Flag(&c.alone), Default: "off", Help: "Send the cursor with no other parameter."},
	}
}

func (c *cursor) style(common Common) Style {
	c.prefix = common.Prefix
	path, param := c.prefix+"cursor_path", c.prefix+"cursor_param"
	return Style{
		LooksUp: c.path.IsLookup(),
		Param:   c.param, Alone: c.alone, Why: "cursor_path gives a cursor to the next page", Need: source.NeedOf(c.path), Next: c.next,
		Rules: []config.Rule{
			config.Unless(c.path != nil && (c.param != "" || common.TemplatesSend),
				"cursor needs "+path+", and "+param+" or a template that reads .Cursor", c.prefix+"pagination").
				DependsOn(path, param).OrTemplate(),
			config.Needs(!c.alone || c.param != "", param, c.prefix+"cursor_only"),
		},
	}
}

func (c *cursor) next(ctx context.Context, _ Token, reply *source.Reply, _ int) (Token, error) {
	found, err := reply.First(ctx, c.path)
	switch {
	case err != nil:
		return Token{}, &config.Error{Key: c.prefix + "cursor_path", Err: err}
	case decode.IsEmpty(found) && found != 0:
		return Token{}, nil
	}
	return Token{found}, nil
}
