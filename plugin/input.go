package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"http_loader/internal/admin"
	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/internal/engine/delivery"
	"http_loader/internal/recording"
	"http_loader/internal/source/kinds"
	"http_loader/internal/threads"
	"http_loader/internal/version"
)

// An input is one source inside Fluent Bit.
type input struct {
	source *engine.Source
	sink   delivery.Sink
	bridge *bridge
	log    *slog.Logger
	unlist func() // from the hub

	cancel  context.CancelFunc
	running sync.WaitGroup
}

var (
	// unfinished has the inputs with exit_on_stop for which Fluent Bit must still stay.
	unfinished   = map[*input]bool{}
	unfinishedMu sync.Mutex
	// startFailed is set once an input has failed to start, after which the process ends.
	startFailed atomic.Bool
	sayStock    sync.Once
	sayBuild    sync.Once
	hub         admin.Hub
	governor    = threads.New()
)

func openInput(spec config.Input, b *bridge, log *slog.Logger) (*input, error) {
	in := &input{bridge: b, log: log, cancel: func() {}}
	if err := in.openSource(spec); err != nil {
		startFailed.Store(true)
		return nil, err
	}
	sayBuild.Do(func() { log.Info("this is http_loader " + version.String()) })
	c := in.source.Config()
	switch {
	case b.connect():
		in.sink = newEngineSink(b, spec.Name, c.Delivery, log)
	case canConnect() && c.Delivery != config.Accepted:
		in.sink = heldSink{newStockSink(b.paused, c.Delivery), cannotFollow(unproved("the input"))}
	default:
		in.sink = newStockSink(b.paused, c.Delivery)
		sayStock.Do(func() {
			log.Warn("this build of Fluent Bit lacks functions that http_loader uses, so records go through the stock " +
				"callback once a second, positions are saved after a fixed delay, and records that an output drops are not noticed")
		})
	}
	if c.ExitOnStop {
		unfinishedMu.Lock()
		defer unfinishedMu.Unlock()
		unfinished[in] = true
	}
	return in, nil
}

func (in *input) openSource(spec config.Input) error {
	if len(spec.Properties) == 0 {
		return errors.New("this input has no keys: give it a url, or else see that the plugin is not loaded twice, by -e and by plugins")
	}
	c, err := kinds.Parse(spec, in.log)
	if err != nil {
		return err
	}
	options := engine.Options{Config: c, Log: in.log, Encoding: decode.MsgPack, Threads: governor}
	if c.Admin.RecordDir != "" {
		options.Intercept = recording.Recorder(c, c.Admin.RecordDir)
	}
	in.source, err = engine.Open(context.Background(), options)
	if err != nil {
		return err
	}
	in.unlist, err = hub.Add(in.source, in.log)
	if err != nil {
		return errors.Join(err, in.source.Close())
	}
	return nil
}

// start begins polling. Every input has been opened by then.
func (in *input) start() {
	if startFailed.Load() {
		return
	}
	var ctx context.Context
	ctx, in.cancel = context.WithCancel(context.Background())
	in.running.Go(func() { in.bridge.publish(ctx, in.source) })
	in.running.Go(func() {
		switch err := in.source.Run(ctx, in.sink); {
		case err == nil && in.releaseExit():
			in.log.Info("every input with exit_on_stop is done, so Fluent Bit exits")
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // a process may always signal itself
		case err != nil && ctx.Err() == nil && !errors.Is(err, errExiting):
			in.log.Error("this input has ended: " + err.Error())
		}
	})
}

// releaseExit reports whether this was the last input to hold the exit.
func (in *input) releaseExit() bool {
	unfinishedMu.Lock()
	defer unfinishedMu.Unlock()
	held := unfinished[in]
	delete(unfinished, in)
	return held && len(unfinished) == 0
}

// close ends everything that the input runs and holds: on a reload, the process lives on.
func (in *input) close() {
	// The other inputs are closed next. One that finishes first must not end a process that is reloading.
	unfinishedMu.Lock()
	clear(unfinished)
	unfinishedMu.Unlock()
	in.cancel()
	in.unlist()
	in.running.Wait()
	if sink, follows := in.sink.(*engineSink); follows && sink.departures.unconfirmed() > 0 {
		in.log.Info(fmt.Sprintf("%d records were not seen to leave before the stop, so they will be fetched again", sink.departures.unconfirmed()))
	}
	if err := in.source.Close(); err != nil {
		in.log.Error(err.Error())
	}
}
