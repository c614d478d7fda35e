//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime/debug"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// procField returns the value on a line "name: value" of a file in /proc, or "".
func procField(path, name string) string {
	text, _ := os.ReadFile(path) // a missing file has no such line
	match := regexp.MustCompile(`(?m)^` + name + `\s*:\s*(.*?)( kB)?$`).FindSubmatch(text)
	if match == nil {
		return ""
	}
	return string(match[1])
}

func megabytes(kibibytes float64) float64 { return kibibytes * 1024 / 1e6 }

// memoryMB reads one figure from the status of a running process.
func (t *trial) memoryMB(pid int, name string) float64 {
	size, err := strconv.ParseFloat(procField(fmt.Sprintf("/proc/%d/status", pid), name), 64)
	if err != nil {
		t.Fatalf("process %d has no %s", pid, name)
	}
	return megabytes(size)
}

// peakMB is the most memory that the ended program had resident. Linux starts that figure at the
// parent's own peak, so it is the program's only when it is greater.
func (t *trial) peakMB() float64 {
	peak := megabytes(float64(t.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss))
	if peak <= t.floorMB {
		return unknown
	}
	return peak
}

// resetOwnPeak keeps the making of a feed from raising that floor.
func resetOwnPeak() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// cpuSoFar reads the clock that clock_getcpuclockid(3) gives for the running program. It counts
// nanoseconds, where /proc counts hundredths of a second.
func (t *trial) cpuSoFar() time.Duration {
	var used unix.Timespec
	t.must(unix.ClockGettime(int32(^t.cmd.Process.Pid<<3|2), &used))
	return time.Duration(used.Nano())
}
