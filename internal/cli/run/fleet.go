package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"

	"http_loader/internal/cli/inputs"
	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/internal/recording"
	"http_loader/internal/source"
)

// errInterrupted fails a single poll or a range that was cut short, so that no script takes it for complete.
var errInterrupted = errors.New("interrupted before the poll was complete")

// A parsed input is one that is to be run.
type parsed struct {
	inputs.Input
	config *source.Config
	log    *slog.Logger
}

// A member is a source that is open.
type member struct {
	parsed
	source *engine.Source
	unlist func() // from the admin API
	meter  meter
}

// A fleet is the sources of one version of the config.
type fleet struct {
	*runner
	parsed  []parsed
	members []*member

	stop context.CancelFunc
	done chan struct{} // closed once all have ended, and err is set
	err  error
}

// parse leaves out the inputs that a single poll passes over.
func (r *runner) parse(all []inputs.Input) (list []parsed, err error) {
	for _, in := range all {
		p, parse := parsed{Input: in, log: r.Log(in.Name)}, in.Parse
		if r.Replay != "" {
			parse = in.ParseOffline
		}
		enabled, fault := config.ParseBool(cmp.Or(in.Get("enabled"), "on"))
		skip := r.Once && !slices.Contains(r.Inputs, in.Name)
		if enabled || fault != nil || !skip { // one that is off need not have its secrets
			if p.config, err = parse(p.log); err != nil {
				return nil, ConfigError{in.Fault(err)}
			}
		}
		if skip && (p.config == nil || !p.config.Admin.Enabled) {
			p.log.Info("skipped, as enabled is off")
			continue
		}
		list = append(list, p)
	}
	return list, nil
}

func (r *runner) open(ctx context.Context, all []inputs.Input) (*fleet, error) {
	list, err := r.parse(all)
	if err != nil {
		return nil, err
	}
	return r.openParsed(ctx, list)
}

func (r *runner) openParsed(ctx context.Context, list []parsed) (*fleet, error) {
	f := &fleet{runner: r, parsed: list}
	for _, p := range list {
		if err := f.add(ctx, p); err != nil {
			return nil, errors.Join(err, f.close())
		}
	}
	return f, nil
}

func (f *fleet) add(ctx context.Context, p parsed) (err error) {
	options := engine.Options{Config: p.config, Log: p.log, Encoding: decode.JSONLines, Once: f.Once, Range: f.Range, Threads: f.threads}
	if dir := cmp.Or(f.Record, p.config.Admin.RecordDir); f.Record != "" && p.config.Local {
		p.log.Warn(recording.ErrFiles.Error())
	} else if dir != "" {
		options.Intercept = recording.Recorder(p.config, dir)
	}
	m := &member{parsed: p, unlist: func() {}}
	if m.source, err = engine.Open(ctx, options); err != nil {
		return ConfigError{p.Fault(err)}
	}
	f.members = append(f.members, m)
	if err := m.source.StateError(); err != nil {
		return p.Fault(err)
	}
	if f.Once { // a range may be read beside the process that has the port
		return nil
	}
	unlist, err := f.hub.Add(m.source, p.log)
	if err != nil {
		return p.Fault(err)
	}
	m.unlist = unlist
	return nil
}

func (f *fleet) close() (err error) {
	for _, m := range f.members {
		m.unlist()
		err = errors.Join(err, m.source.Close())
	}
	return err
}

// start runs the sources until all have ended, or all with exit_on_stop have, or the output is broken.
func (f *fleet) start(ctx context.Context) {
	ctx, f.stop = context.WithCancel(ctx)
	f.done = make(chan struct{})
	var all, holdingExit sync.WaitGroup
	errs, anyHolds := make([]error, len(f.members)), false
	for i, m := range f.members {
		holds := m.config.ExitOnStop && !f.Once
		if holds {
			holdingExit.Add(1)
			anyHolds = true
		}
		all.Go(func() {
			if holds {
				defer holdingExit.Done()
			}
			errs[i] = f.outcome(m.parsed, f.run(ctx, m))
			if errs[i] != nil && !f.Once {
				f.stop()
			}
		})
	}
	go func() {
		defer close(f.done)
		defer f.stop()
		if anyHolds {
			holdingExit.Wait()
			f.stop()
		}
		all.Wait()
		f.err = errors.Join(errs...)
	}()
}

// run runs one source. A single poll that lost events fails, as nobody may read its log.
func (f *fleet) run(ctx context.Context, m *member) error {
	err := m.source.Run(ctx, f.out.Sink(m.config.Delivery))
	if status := m.source.Status(); err == nil && f.Once && status.LostRanges > 0 {
		return errors.New("the poll is done, but " + status.LastLoss)
	}
	return err
}

// outcome says what it means for the run that a source has ended with err.
func (r *runner) outcome(p parsed, err error) error {
	if errors.Is(err, context.Canceled) {
		if !r.Once {
			return nil
		}
		err = errInterrupted
	}
	if err == nil {
		return nil
	}
	return fmt.Errorf("input %s: %w", p.Name, err)
}
