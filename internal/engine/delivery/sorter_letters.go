package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/internal/engine/async"
	"http_loader/internal/engine/checkpoint"
)

// setAside puts a batch's one event into the dead-letter queue. While that is full, only the letters are
// tried, and the event itself.
func (s *sorter) setAside(ctx context.Context, p *batch, failure error) error {
	for len(p.records) > 0 {
		letter := deadletter.New(deadletter.Event, p.records[0].data)
		if known, found := s.letters.Get(letter.ID); found {
			letter = known
		}
		letter.Data = p.records[0].data
		err := s.letters.Put(ctx, letter.Failed(reasonOf(failure)))
		if errors.Is(err, deadletter.ErrFull) {
			err = s.makeRoom(ctx, p, fmt.Errorf("%s, and %w", reasonOf(failure), err))
		} else if err == nil {
			p.blame()
			s.settle(p, 0, 1)
			s.warnings.Log(s.log, slog.LevelWarn, "refused", fmt.Sprintf("an event is refused while others pass (%s), so it is now %s in the "+
				"dead-letter queue and the source goes on; see http-loader dead-letters list", reasonOf(failure), letter.ID))
			s.listLetters()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *sorter) makeRoom(ctx context.Context, p *batch, full error) error {
	err := s.backOff(ctx, full)
	for retried := true; retried && err == nil; {
		retried, err = s.retryLetter(ctx)
	}
	if err == nil {
		_, err = s.offerBatch(ctx, p)
	}
	return err
}

// reasonOf returns the cause of a loss, without the text of ErrLost.
func reasonOf(failure error) string {
	if refusal, refused := errors.AsType[Refusal](failure); refused {
		return refusal.Error()
	}
	return failure.Error()
}

// listLetters reads from the queue which events are due, and when more will be.
func (s *sorter) listLetters() {
	s.due, s.nextDue = s.dueEvents()
	s.setHasLetters(len(s.due) > 0 || !s.nextDue.IsZero())
}

// retryLetter offers the next event that is due, if there is one.
func (s *sorter) retryLetter(ctx context.Context) (retried bool, err error) {
	if len(s.due) == 0 && !s.nextDue.IsZero() && !time.Now().Before(s.nextDue) {
		s.listLetters()
	}
	if len(s.due) == 0 {
		return false, nil
	}
	if s.pipeline.Abandoned() >= mostAbandoned {
		s.due, s.nextDue = nil, time.Now().Add(soonProbe)
		return false, nil
	}
	letter := s.due[0]
	failure, err := s.offer(ctx, keptRecord{data: letter.Data})
	switch {
	case err != nil:
	case failure != nil:
		err = s.letters.Put(ctx, letter.Failed(reasonOf(failure)))
	default:
		// A shutdown must not leave it there to be sent again.
		patient, cancel := async.WithGrace(ctx, checkpoint.ShutdownGrace)
		defer cancel()
		err = s.letters.Remove(patient, letter.ID)
		s.redelivered++
	}
	s.due = s.due[1:]
	if len(s.due) == 0 {
		s.listLetters()
		if s.redelivered > 0 {
			s.log.Info(fmt.Sprintf("%d events of the dead-letter queue are delivered after all", s.redelivered))
			s.redelivered = 0
		}
	}
	return true, err
}
