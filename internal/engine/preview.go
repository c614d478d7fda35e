package engine

import (
	"context"
	"errors"
	"time"

	"http_loader/internal/engine/async"
	"http_loader/internal/engine/status"
	"http_loader/internal/source"
)

// Preview returns the request that would open the next poll if that were now, without sending it. It is
// for a source whose single poll has ended, and Run must not be called after it. The Exchange is empty if
// nothing can be asked yet, and its At then says when, if that is known.
func (s *Source) Preview(ctx context.Context) (_ status.Exchange, err error) {
	defer func() { err = s.secrets.MaskError(err) }()
	defer async.Recover(&err)
	s.planner.Hurry()
	task, wake, err := s.planner.Next(ctx)
	if errors.Is(err, source.ErrNotDue) {
		err = nil
	}
	if task == nil {
		return status.Exchange{At: wake}, err
	}
	fetch, err := task.Prepare(ctx)
	next, isHTTP := fetch.(source.HTTP)
	if !isHTTP || err != nil {
		return status.Exchange{}, err
	}
	trace := s.tracker.NewTrace(true)
	trace.At, trace.Request = time.Now(), next.Request
	return trace.Masked(s.secrets), nil
}

// SignsIn names the ways in which the client adds credentials to a request.
func (s *Source) SignsIn() []string {
	if s.client == nil {
		return nil
	}
	return s.client.SignsIn()
}
