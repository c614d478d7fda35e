package harness

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// patience is how long a wait lasts before its test fails. It is no measure of speed.
	patience = 2 * time.Minute
	// logTail is how much of a host's log a failed test shows.
	logTail = 6000
)

// A Process is a running host. It is killed when the test ends.
type Process struct {
	// Patience limits each wait.
	Patience time.Duration

	t      testing.TB
	cmd    *exec.Cmd
	exited chan struct{}
	log    *output
}

// Start runs a pipeline. Starting the same one again is a restart: state lives where its keys say.
func (h Host) Start(t testing.TB, pipeline Pipeline) *Process {
	t.Helper()
	dir := t.TempDir()
	p := &Process{Patience: patience, t: t, exited: make(chan struct{}), log: &output{}}
	p.cmd = exec.Command(h.program(t), h.arguments(t, dir, pipeline)...)
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, p.log, p.log
	p.cmd.Env = append([]string{"HOME=" + dir}, pipeline.Env...)
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, p.cmd.Start())
	go func() {
		defer close(p.exited)
		_ = p.cmd.Wait() // Wait reads the status
	}()
	t.Cleanup(func() {
		p.Kill()
		WantNoInternalError(t, p.Log())
		if log := p.Log(); t.Failed() {
			t.Logf("the end of the log of %s:\n%s", h.Name, log[max(0, len(log)-logTail):])
		}
	})
	return p
}

// arguments writes the config into dir.
func (h Host) arguments(t testing.TB, dir string, p Pipeline) (arguments []string) {
	t.Helper()
	if p.Plugins == nil {
		p.Plugins = []string{Library(t)}
	}
	if !p.PluginsInConfig {
		for _, path := range p.Plugins {
			arguments = append(arguments, "-e", path)
		}
	}
	path, text := filepath.Join(dir, "fluent-bit.conf"), p.classic()
	if h.Real && !p.Classic {
		var err error
		path = filepath.Join(dir, "fluent-bit.yaml")
		text, err = p.yaml()
		must(t, err)
	}
	must(t, os.WriteFile(path, text, 0o600))
	return append(arguments, "-c", path)
}

// Log returns what the host has printed so far.
func (p *Process) Log() string { return p.log.String() }

// Pid returns the host's process id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Await waits for a condition. The test fails if the host exits first.
func (p *Process) Await(what string, met func() bool) {
	p.t.Helper()
	p.await(func() string { return what }, met)
}

func (p *Process) await(what func() string, met func() bool) {
	p.t.Helper()
	for deadline := time.After(p.Patience); !met(); {
		select {
		case <-p.exited:
			if !met() {
				p.t.Fatalf("the host ended (%s) while we waited for %s", p.cmd.ProcessState, what())
			}
		case <-deadline:
			p.t.Fatalf("waited %s for %s", p.Patience, what())
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// AwaitLog waits for a line of the log that has all the parts.
func (p *Process) AwaitLog(parts ...string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("a log line with %q", parts), func() bool { return p.Logged(parts...) > 0 })
}

// Logged counts the lines of the log that have all the parts.
func (p *Process) Logged(parts ...string) (count int) {
lines:
	for line := range strings.Lines(p.Log()) {
		for _, part := range parts {
			if !strings.Contains(line, part) {
				continue lines
			}
		}
		count++
	}
	return count
}

// Signal sends the host a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.t.Helper()
	must(p.t, p.cmd.Process.Signal(signal))
}

// Wait waits for the host to end, and returns its exit status, which is -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(p.Patience):
		p.t.Fatalf("the host still runs after %s", p.Patience)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and fails the test unless the host ends well.
func (p *Process) Stop() {
	p.t.Helper()
	awaitAnyMoment()
	p.Signal(syscall.SIGTERM)
	if p.Wait() != 0 {
		p.t.Fatalf("after SIGTERM the host ended with %s", p.cmd.ProcessState)
	}
}

// awaitAnyMoment lets up to a second go by. Fluent Bit ends a stop on a whole second of its clock, and a
// signal may fall anywhere before that.
func awaitAnyMoment() { time.Sleep(rand.N(time.Second)) }

var unconfirmed = regexp.MustCompile(`(\d+) records were not seen to leave`)

// Unconfirmed returns the records that inputs have said they will fetch again, as a stop or a reload came
// before those were seen to leave, and how many times an input has said so.
func (p *Process) Unconfirmed() (records, reports int) {
	matches := unconfirmed.FindAllStringSubmatch(p.Log(), -1)
	for _, match := range matches {
		count, _ := strconv.Atoi(match[1]) // it is digits
		records += count
	}
	return records, len(matches)
}

// WantNoInternalError fails a test if a log reports a panic that the product has contained.
func WantNoInternalError(t testing.TB, log string) {
	t.Helper()
	if _, after, found := strings.Cut(log, "internal error, please report it"); found {
		t.Errorf("an internal error was logged%.3000s", after)
	}
}

// Kill is kill -9.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.exited
}

// Reload sends SIGHUP, and waits until an input has started again.
func (p *Process) Reload() {
	p.t.Helper()
	starts := func() int { return p.Logged("] resuming from ") + p.Logged("] starting with no saved position") }
	p.Await("the first start", func() bool { return starts() > 0 })
	before, refusals := starts(), -1
	p.Await("the reload", func() bool {
		// Fluent Bit refuses the signal for a moment after the last reload.
		if n := p.Logged("reloading in progress"); n > refusals {
			refusals = n
			awaitAnyMoment()
			p.Signal(syscall.SIGHUP)
		}
		return starts() > before
	})
}

var peakRSS = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// PeakRSS returns the most memory that the running host has had, in bytes.
func (p *Process) PeakRSS() int {
	p.t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid()))
	must(p.t, err)
	match := peakRSS.FindSubmatch(status)
	if match == nil {
		p.t.Fatal("the host has ended")
	}
	kilobytes, err := strconv.Atoi(string(match[1]))
	must(p.t, err)
	return kilobytes << 10
}
