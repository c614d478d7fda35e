//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"
)

var errSkipped = errors.New("no figure")

// A trial is one run of one row, with a directory and a feed of its own. It is as much of a
// testing.TB as the package servers needs, and fails in the same way.
type trial struct {
	testing.TB
	options
	ctx      context.Context
	dir      string
	feed     *feed
	cleanups []func()
	err      error

	cmd     *exec.Cmd
	started time.Time
	ended   chan error
	floorMB float64 // see peakMB
}

func measure(ctx context.Context, r row, o options, stock *library) (s sample, err error) {
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	t := &trial{options: o, ctx: ctx}
	t.attempt(func() {
		t.dir = t.TempDir()
		t.feed = serveFeed(t, r.feed.scaled(o), stock)
		s = r.contender.run(t)
	})
	output, _ := os.ReadFile(t.logPath()) // there is none if no program was started
	if t.err == nil && bytes.Contains(output, []byte("internal error")) {
		t.err = errors.New("an internal error was logged")
	}
	if t.err != nil && t.cmd != nil {
		t.err = fmt.Errorf("%w\n%s", errors.Join(t.err, ctx.Err()), output[max(len(output)-2048, 0):])
	}
	cancel()
	for _, cleanup := range slices.Backward(t.cleanups) {
		t.attempt(cleanup)
	}
	return s, t.err
}

// attempt runs a function that may end its goroutine by failing the trial.
func (t *trial) attempt(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	<-done
}

func (t *trial) must(err error) {
	if err != nil {
		t.err = errors.Join(t.err, err)
		runtime.Goexit()
	}
}

func (t *trial) Helper()                           {}
func (t *trial) Context() context.Context          { return t.ctx }
func (t *trial) Cleanup(f func())                  { t.cleanups = append(t.cleanups, f) }
func (t *trial) Fatal(args ...any)                 { t.must(errors.New(fmt.Sprint(args...))) }
func (t *trial) Fatalf(format string, args ...any) { t.must(fmt.Errorf(format, args...)) }
func (t *trial) Skip(args ...any)                  { t.must(fmt.Errorf("%w: %s", errSkipped, fmt.Sprint(args...))) }

func (t *trial) TempDir() string {
	dir, err := os.MkdirTemp("", "http-loader-bench-")
	t.must(err)
	t.Cleanup(func() { t.must(os.RemoveAll(dir)) })
	return dir
}

func (t *trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t *trial) configPath() string { return t.path("config.yaml") }

func (t *trial) logPath() string { return t.path("log") }

// start writes the config and starts a program, with all that it prints going to the log.
func (t *trial) start(config keys, program string, args ...string) {
	if _, err := exec.LookPath(program); err != nil {
		t.Skip(err)
	}
	text, err := yaml.Marshal(config)
	t.must(err)
	t.must(os.WriteFile(t.configPath(), text, 0o600))
	output, err := os.Create(t.logPath())
	t.must(err)
	defer output.Close()

	t.cmd = exec.CommandContext(t.ctx, program, args...)
	t.cmd.Stdout, t.cmd.Stderr = output, output
	t.must(resetOwnPeak())
	t.started = time.Now()
	t.must(t.cmd.Start())
	t.floorMB = t.memoryMB(os.Getpid(), "VmHWM")
	t.ended = make(chan error, 1)
	go func() {
		t.ended <- t.cmd.Wait()
		close(t.ended)
	}()
	t.Cleanup(func() { <-t.ended })
}

// runsFor waits that long, unless the program ends first.
func (t *trial) runsFor(d time.Duration) (running bool) {
	select {
	case err := <-t.ended:
		t.must(err)
		return false
	case <-time.After(d):
		return true
	}
}

func (t *trial) terminate() { t.must(t.cmd.Process.Signal(syscall.SIGTERM)) }

// openAtEnd waits for a program that exits by itself, and opens a file that it wrote.
func (t *trial) openAtEnd(path string) *os.File {
	t.must(<-t.ended)
	file, err := os.Open(path)
	t.must(err)
	t.Cleanup(func() { file.Close() })
	return file
}
