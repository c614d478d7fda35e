package engine

import (
	"context"
	"errors"
	"time"

	"http_loader/internal/source"
)

// Preview returns the request that would open the next poll if that were now, without sending it. It is
// for a source whose single poll has ended, and spoils it for another Run. The Exchange is empty if
// nothing can be asked yet, and its At then says when, if that is known.
func (s *Source) Preview(ctx context.Context) (_ Exchange, err error) {
	defer contain(&err)
	s.planner.Hurry()
	task, wake, err := s.planner.Next(ctx)
	if errors.Is(err, source.ErrNotDue) {
		err = nil
	}
	if task == nil {
		return Exchange{At: wake}, s.mask(err)
	}
	fetch, err := task.Prepare(ctx)
	next, isHTTP := fetch.(source.HTTP)
	if !isHTTP || err != nil {
		return Exchange{}, s.mask(err)
	}
	e := exchange{Exchange: Exchange{At: time.Now()}, request: next.Request, shown: watchedBody}
	return e.masked(s.config.Secrets), nil
}

// SignsIn names the ways in which the client adds credentials to a request.
func (s *Source) SignsIn() []string {
	if s.client == nil {
		return nil
	}
	return s.client.SignsIn()
}
