package runner

import (
	"context"
	"errors"

	"http_loader/internal/config"
	"http_loader/internal/inputs"
	"http_loader/internal/output"
	"http_loader/internal/poll"
	"http_loader/internal/record"
	"http_loader/internal/tape"
)

// replay plays one input after another, so that the output is the same every time.
func (r *runner) replay(ctx context.Context, all []inputs.Input) error {
	list, err := r.parse(all)
	if err != nil {
		return err
	}
	out, err := output.Open(r.Output, r.Rotate, r.log)
	if err != nil {
		return err
	}
	var errs []error
	for _, p := range list {
		options := poll.Options{Config: p.config, Log: p.log, Encoding: record.JSONLines}
		if err := tape.Replay(ctx, options, r.Replay, out.Sink(config.Accepted)); errors.Is(err, tape.ErrFiles) {
			p.log.Warn("skipped: " + err.Error())
		} else {
			errs = append(errs, r.outcome(p, err))
		}
	}
	return errors.Join(append(errs, out.Close())...)
}
