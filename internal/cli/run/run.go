// Package run runs the sources of a config side by side, into one output, as Fluent Bit would.
package run

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"http_loader/internal/admin"
	"http_loader/internal/cli/inputs"
	"http_loader/internal/cli/output"
	"http_loader/internal/cli/terminal"
	"http_loader/internal/threads"
	"http_loader/internal/version"
	"http_loader/template"
)

// Options says what to run, and how.
type Options struct {
	Config string
	// Inputs, unless empty, are the only ones to run.
	Inputs []string
	// Output is a file, or empty for standard output.
	Output string
	Rotate output.Policy
	// Once runs one poll of each input. Range, unless nil, is the only time to read. It implies Once, as does Replay.
	Once  bool
	Range *template.Window
	// Record and Replay are directories of recordings, or empty.
	Record, Replay string

	// Log returns the log of an input, or with no name of the process.
	Log func(name string) *slog.Logger
	// Progress, unless nil, is where backlogs are shown.
	Progress *terminal.Screen
}

// A ConfigError is a fault that only a change of the config or of the flags cures.
type ConfigError struct{ error }

func (e ConfigError) Unwrap() error { return e.error }

// A runner is one run, through all its reloads.
type runner struct {
	Options
	log     *slog.Logger
	out     *output.Output
	hub     admin.Hub
	threads *threads.Governor
	// reloads has configs that have been checked.
	reloads chan []inputs.Input
}

// Run polls until ctx is done or every source has ended, and saves each position before it returns.
func Run(ctx context.Context, o Options) (err error) {
	o.Once = o.Once || o.Range != nil || o.Replay != ""
	r := &runner{Options: o, log: o.Log(""), threads: threads.New(), reloads: make(chan []inputs.Input, 1)}
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGUSR1)
	defer signal.Ignore(syscall.SIGHUP, syscall.SIGUSR1) // they must not end the process while it saves

	all, err := inputs.ReadWhole(ctx, o.Config, o.Inputs...)
	if err != nil {
		return ConfigError{err}
	}
	r.log.Info(fmt.Sprintf("version %s, pid %d, with %s of %s", version.String(), os.Getpid(), terminal.Plural(len(all), "input"), o.Config))
	if o.Replay != "" {
		return r.replay(ctx, all)
	}
	r.hub.Reload = func() error { return r.askForReload(ctx) }
	f, err := r.open(ctx, all)
	if err != nil {
		return err
	}
	if r.out, err = output.Open(o.Output, o.Rotate, r.log); err != nil {
		return errors.Join(err, f.close())
	}
	defer func() { err = errors.Join(err, r.out.Close()) }()
	f.start(ctx)
	return r.supervise(ctx, f, signals)
}

func (r *runner) supervise(ctx context.Context, f *fleet, signals <-chan os.Signal) (err error) {
	var redraw <-chan time.Time
	if r.Progress != nil {
		redraw = time.Tick(redrawEvery)
		defer r.Progress.SetFooter(nil)
	}
	for {
		select {
		case <-f.done:
			return errors.Join(f.err, f.close())
		case now := <-redraw:
			r.Progress.SetFooter(f.progress(now))
		case all := <-r.reloads:
			if f, err = r.reload(ctx, f, all); err != nil {
				return err
			}
		case s := <-signals:
			if s == syscall.SIGUSR1 {
				f.logState(ctx)
				continue
			}
			r.out.Reopen()
			if !r.Once {
				_ = r.askForReload(ctx) // it has been logged
			}
		}
	}
}

// askForReload checks the config as it now is, so that a bad one interrupts nothing.
func (r *runner) askForReload(ctx context.Context) error {
	all, err := inputs.ReadWhole(ctx, r.Config, r.Inputs...)
	for _, in := range all {
		if fault := check(ctx, in); fault != nil && err == nil {
			err = in.Fault(fault)
		}
	}
	if err != nil {
		r.refuse(err)
		return err
	}
	for {
		select {
		case r.reloads <- all:
			return nil
		case <-r.reloads: // one that is still waiting is out of date
		}
	}
}

// check passes over the faults of an input's many sources, as each fails alone.
func check(ctx context.Context, in inputs.Input) (err error) {
	if in.IsMany() {
		_, err = in.WrittenSources()
	} else {
		_, err = in.Check(ctx)
	}
	return err
}

func (r *runner) refuse(err error) {
	r.log.Error("the old config stays, as the new one has a fault: " + err.Error())
}

// reload replaces a fleet. Whether a state or a port is free shows only once the old fleet has released its own.
func (r *runner) reload(ctx context.Context, old *fleet, all []inputs.Input) (*fleet, error) {
	old.stop()
	<-old.done
	if err := errors.Join(old.err, old.close()); err != nil {
		return nil, err
	}
	f, err := r.open(ctx, all)
	if err == nil {
		r.log.Info("the config has been reloaded, with " + strings.Join(inputs.Names(all), ", "))
	} else {
		r.refuse(err)
		if f, err = r.openParsed(ctx, old.parsed); err != nil {
			return nil, err
		}
	}
	f.start(ctx)
	return f, nil
}
