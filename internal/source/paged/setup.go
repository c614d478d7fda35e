package paged

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"

	"http_loader/internal/decode"
	"http_loader/internal/source"
	"http_loader/template"
)

// A setup is the task for setup_url.
type setup struct {
	d       *planner
	attempt source.Attempt
}

// nextSetup returns the task for setup_url while that has yet to be called. A call is known by its URL,
// so that one is made again only when the config asks for another.
func (d *planner) nextSetup(ctx context.Context) (*setup, error) {
	if d.setup.URL == nil || d.setupChecked {
		return nil, nil
	}
	s := &setup{d: d}
	if _, err := s.Prepare(ctx); err != nil {
		return nil, err
	}
	d.setupChecked = s.identity() == d.setUp
	if d.setupChecked {
		return nil, nil
	}
	return s, nil
}

func (s *setup) identity() string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(s.d.Config.Secrets.MaskCredentials(s.attempt.Request.URL.String()))))
}

func (s *setup) Prepare(ctx context.Context) (_ source.Fetch, err error) {
	d := s.d
	if s.attempt.Request == nil {
		s.attempt, err = source.Scope{Vars: d.Scope.Vars}.NewAttemptOf(ctx, d.Config, d.setup, d.Home)
	}
	return source.HTTP{Request: s.attempt.Request, Reader: &decode.Reader{
		MaxSize: d.Config.Bodies.MaxSize, Dir: d.SpoolDir, Need: &template.Need{Depth: template.Whole},
		Events: decode.NoEvents(), Encoding: d.Encoding,
	}}, err
}

// Finish takes a conflict, or a failure that error_action skips, to mean that the work was done before.
func (s *setup) Finish(ctx context.Context, reply *source.Reply) source.Step {
	r := s.d.Classify(ctx, &s.attempt, reply, nil)
	if r.Err != nil && r.Action != source.SkipAction && reply.Status != http.StatusConflict {
		r.Err = fmt.Errorf("setup_url: %w", r.Err)
		if !r.Transient {
			s.attempt = source.Attempt{}
		}
		return r.Retry()
	}
	s.d.setUp, s.d.setupChecked = s.identity(), true
	return s.d.finished(source.Step{Moved: true, Why: whySetUp})
}
