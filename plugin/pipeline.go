package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"http_loader/internal/config"
	"http_loader/internal/destination"
	"http_loader/internal/engine/delivery"
)

// newestTested is the newest Fluent Bit that the end-to-end suites have run in.
var newestTested = destination.Version{Major: 5, Minor: 1, Patch: 1}

var sayNewer sync.Once

// Limits implements delivery.Pipeline. It fails if records could be lost unseen.
func (s *engineSink) Limits(context.Context) (delivery.Limits, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.survey(); err != nil {
		return delivery.Limits{}, err
	}
	return s.limitsOf(&s.route)
}

// limitsOf checks the route of the input, or of one of its tags.
func (s *engineSink) limitsOf(r *route) (delivery.Limits, error) {
	var hazards []string
	if s.delivery == config.Delivered {
		for _, hazard := range r.Hazards {
			hazards = append(hazards, hazard.Error())
		}
	}
	switch {
	case s.unproved != nil && s.delivery != config.Accepted:
		return delivery.Limits{}, cannotFollow(s.unproved)
	case len(hazards) > 0:
		return delivery.Limits{}, errors.New(strings.Join(hazards, "; and "))
	case len(r.outputs) == 0 && r.linger > 0: // the filter may let go of them where no escort sees it
		return delivery.Limits{}, r.noOutput("")
	}
	return delivery.Limits{Records: s.route.MaxRecords, Bytes: s.route.MaxBytes}, nil
}

// survey reads the pipeline, the first time that it is called.
func (s *engineSink) survey() error {
	if s.surveyed {
		return nil
	}
	r, err := s.host.survey("")
	if errors.Is(err, errExiting) {
		return err
	}
	if err != nil {
		r = route{version: r.version, processed: true}
		r.MaxBytes = chunkBytes
	}
	s.surveyed, s.route, s.unproved = true, r, err
	if newestTested.Less(r.version) {
		sayNewer.Do(func() {
			s.log.Warn(fmt.Sprintf("Fluent Bit %s is newer than %s, the last that this release of http_loader was tested in; "+
				"it checks what it reads of the engine, and takes outputs to behave as they did then", r.version, newestTested))
		})
	}
	return nil
}

func cannotFollow(why error) error {
	return fmt.Errorf("%w, so records cannot be followed to their outputs; upgrade http_loader, "+
		"or write delivery: accepted, with storage.type: filesystem and retry_limit: no_limits", why)
}

// Handle implements delivery.Pipeline.
func (s *engineSink) Handle(h delivery.Handling) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxBytes = h.ChunkBytes
	s.departures.trial, s.departures.hurried = h.Trial, h.Hurry
}

// Abandoned implements delivery.Pipeline.
func (s *engineSink) Abandoned() (chunks int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.departures.off {
		return 0
	}
	_ = s.look() // a loss is kept for the next call, and at exit the count is of no use
	chunks, _ = s.departures.chunks.total(abandoned)
	return chunks
}

// A heldSink takes nothing, and says why.
type heldSink struct {
	*stockSink
	why error
}

// The engine asks at run time whether a sink is a Pipeline, so one that stopped being one would go unnoticed.
var _, _ delivery.Pipeline = heldSink{}, (*engineSink)(nil)

// Limits implements delivery.Pipeline.
//
//nolint:unparam // the interface gives the results
func (s heldSink) Limits(context.Context) (delivery.Limits, error) { return delivery.Limits{}, s.why }

// Handle implements delivery.Pipeline.
func (heldSink) Handle(delivery.Handling) {}

// Abandoned implements delivery.Pipeline.
func (heldSink) Abandoned() int { return 0 }
