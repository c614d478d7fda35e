package source

import (
	"bytes"
	"context"
	"net/http"

	"http_loader/internal/httpclient"
)

// TemplatesHandle reports whether the templates take the next request from what a response says, as those do that
// submit a job and then ask for it. They do if a response that says nothing would lead to another.
func (c *Core) TemplatesHandle(ctx context.Context, r *Response) bool {
	blank := *r.Reply
	blank.Status, blank.Header, blank.Page.Body = http.StatusOK, http.Header{}, map[string]any{"": nil}
	before, actual, after := c.following(ctx, r, &blank), c.following(ctx, r, r.Reply), c.following(ctx, r, &blank)
	if actual == nil || before == nil {
		return actual != nil
	}
	// Requests that differ by the clock alone show nothing.
	return SameRequest(before, after) && !SameRequest(actual, before)
}

// following returns the request that would follow if a response's attempt had had a reply, or nil for none.
func (c *Core) following(ctx context.Context, r *Response, reply *Reply) *httpclient.Request {
	s := r.Attempt.Scope
	s.see(r.Attempt.Request, reply)
	if skipped := s.Truth(ctx, "skip", c.Config.Skip); !skipped && reply.Page.Records == nil {
		s.render(ctx, "out", c.Config.Out) // for the variables that it sets
	}
	c.Interval(ctx, &s)
	s.Data.Index++
	next, _ := s.NewAttempt(ctx, c.Config) // a fault leaves no request
	return next.Request
}

// SameRequest reports whether two requests ask for the same. The second may be nil.
func SameRequest(a, b *httpclient.Request) bool {
	return b != nil && a.URL.String() == b.URL.String() && bytes.Equal(a.Body, b.Body)
}
