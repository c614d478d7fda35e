package paging

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/template"
)

// A setup is the unit for setup_url.
type setup struct {
	d       *declared
	attempt *attempt
}

// setup returns the unit for setup_url while that has yet to be called. A call is known by its URL,
// so that one is made again only when the config asks for another.
func (d *declared) setup(ctx context.Context) (*setup, error) {
	if d.Source.Setup.URL == nil || d.setupChecked {
		return nil, nil
	}
	u := &setup{d: d}
	if _, _, err := u.Request(ctx); err != nil {
		return nil, err
	}
	if d.setupChecked = u.identity() == d.setUp; d.setupChecked {
		return nil, nil
	}
	return u, nil
}

func (u *setup) identity() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(u.d.Source.Secrets.MaskCredentials(u.attempt.request.URL.String()))))
}

func (u *setup) Request(ctx context.Context) (*httpclient.Request, *decode.Reader, error) {
	source := u.d.Source
	if u.attempt == nil {
		s := scope{vars: u.d.scope.vars}
		request, err := s.request(ctx, source, requestKeys{"setup_", source.Setup.Method, source.Setup.URL, source.Setup.Body}, u.d.Home)
		if err != nil {
			return nil, nil, err
		}
		u.attempt = &attempt{request: request, scope: s}
	}
	return u.attempt.request, &decode.Reader{
		MaxSize: source.Bodies.MaxSize, Dir: u.d.SpoolDir, Need: &template.Need{Depth: template.Whole},
		Events: decode.NoEvents(), Encoding: u.d.Encoding,
	}, nil
}

// Finish takes a conflict, or a failure that error_action skips, to mean that the work was done before.
func (u *setup) Finish(ctx context.Context, reply *Reply) Step {
	v := u.d.judge(ctx, u.attempt, reply, nil)
	if v.Err != nil && v.action != skipAction && reply.Status != http.StatusConflict {
		if v.Err = fmt.Errorf("setup_url: %w", v.Err); !v.Retry {
			u.attempt = nil
		}
		v.Why = whyAgain
		return v.Step
	}
	u.d.setUp, u.d.setupChecked = u.identity(), true
	return u.d.finished(Step{Moved: true, Why: whySetUp})
}
