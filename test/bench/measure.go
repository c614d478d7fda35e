//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"go.yaml.in/yaml/v3"
)

// A contender is a program that reads the feed.
type contender interface {
	program() string
	// run starts the program with t.start, and returns once it has ended.
	run(ctx context.Context, t trial) (delivery, error)
}

// A delivery is what reached a contender's output.
type delivery struct {
	records int
	last    time.Time // when the last of them did
}

// A trial is one run of one row, with a directory of its own.
type trial struct {
	feed *feed
	dir  string
	cmd  *exec.Cmd
}

// A sample is the figures of one trial.
type sample struct {
	seconds float64 // from the first request to the last record
	cpu     float64 // user and system seconds of the whole process
	peakMB  float64
}

func measure(ctx context.Context, r row, f *feed, timeout time.Duration) (sample, error) {
	dir, err := os.MkdirTemp("", "http-loader-bench-")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	t := trial{feed: f, dir: dir, cmd: exec.CommandContext(ctx, r.contender.program())}
	f.firstRequest.Store(nil)
	d, err := r.contender.run(ctx, t)
	if ctx.Err() != nil {
		err = fmt.Errorf("%w with %d of %d records seen", context.Cause(ctx), d.records, f.events)
	} else if err == nil && d.records != f.events {
		err = fmt.Errorf("delivered %d records, want %d", d.records, f.events)
	}
	if err != nil {
		output, _ := os.ReadFile(t.logPath()) // there is none when the program did not start
		return sample{}, fmt.Errorf("%w\n%s", err, output[max(len(output)-4096, 0):])
	}
	state := t.cmd.ProcessState
	peak, err := peakMB(state)
	return sample{
		seconds: d.last.Sub(*f.firstRequest.Load()).Seconds(),
		cpu:     (state.UserTime() + state.SystemTime()).Seconds(),
		peakMB:  peak,
	}, err
}

var ownPeak = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB is the most memory that an ended child had resident. Linux starts that figure at the
// parent's own peak, so it is the child's only when it is greater.
func peakMB(state *os.ProcessState) (float64, error) {
	status, err := os.ReadFile("/proc/self/status")
	match := ownPeak.FindSubmatch(status)
	if match == nil {
		return 0, fmt.Errorf("no VmHWM in /proc/self/status: %w", err)
	}
	own, _ := strconv.ParseInt(string(match[1]), 10, 64) // the pattern admits only digits
	child := state.SysUsage().(*syscall.Rusage).Maxrss
	if child <= own {
		return unknown, nil
	}
	return float64(child) * 1024 / 1e6, nil
}

func (t trial) path(name string) string { return filepath.Join(t.dir, name) }

func (t trial) configPath() string { return t.path("config.yaml") }

func (t trial) logPath() string { return t.path("log") }

// start writes the config and starts the program, with all that it prints going to the log.
func (t trial) start(config keys, args ...string) error {
	text, err := yaml.Marshal(config)
	if err != nil {
		return err
	}
	if err := os.WriteFile(t.configPath(), text, 0o600); err != nil {
		return err
	}
	output, err := os.Create(t.logPath())
	if err != nil {
		return err
	}
	defer output.Close()
	t.cmd.Args = append(t.cmd.Args, args...)
	t.cmd.Stdout, t.cmd.Stderr = output, output
	return t.cmd.Start()
}

// runToEnd is for a program that exits by itself, and whose last write to the file at path marks
// the end of its work. count reads the number of records from that file.
func (t trial) runToEnd(path string, count func(*os.File) (int, error)) (delivery, error) {
	if err := t.cmd.Wait(); err != nil {
		return delivery{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return delivery{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return delivery{}, err
	}
	records, err := count(file)
	return delivery{records, info.ModTime()}, err
}
