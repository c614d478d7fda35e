package soak

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A subject is the process that is watched.
type subject struct {
	pid      int
	stateDir string
	admin    string
}

// A gauge is flat if its median over the last quarter is within slack of that over the second.
type gauge struct {
	name  string
	slack int
	read  func(subject, *testing.T) int
}

var gauges = []gauge{
	{"anonymous KiB", 6 << 10, status("RssAnon")},
	{"threads", 4, status("Threads")},      // Go keeps every thread that a burst has needed
	{"goroutines", 12, subject.goroutines}, // a connection has two
	{"descriptors", 8, subject.descriptors},
	{"state KiB", 256, subject.stateKiB},
}

func (s subject) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", s.pid, name) }

func status(field string) func(subject, *testing.T) int {
	line := regexp.MustCompile(`(?m)^` + field + `:\s*(\d+)`)
	return func(s subject, t *testing.T) int {
		text, _ := os.ReadFile(s.proc("status")) // a missing file has no such line
		return captured(t, line, text)
	}
}

var goroutinesLine = regexp.MustCompile(`(?m)^go_goroutines (\d+)`)

// goroutines waits out a reload, during which nothing listens.
func (s subject) goroutines(t *testing.T) int {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+s.admin+"/metrics", nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	for tries := 0; err != nil && tries < 100; tries++ {
		time.Sleep(200 * time.Millisecond)
		response, err = http.DefaultClient.Do(request)
	}
	must(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(t, err)
	return captured(t, goroutinesLine, text)
}

func captured(t *testing.T, line *regexp.Regexp, text []byte) int {
	match := line.FindSubmatch(text)
	if match == nil {
		t.Fatalf("no line matches %s: has Fluent Bit ended?", line)
	}
	value, err := strconv.Atoi(string(match[1]))
	must(t, err)
	return value
}

func (s subject) descriptors(t *testing.T) int {
	entries, err := os.ReadDir(s.proc("fd"))
	must(t, err)
	return len(entries)
}

// stateKiB counts the blocks in use, as the length of a bbolt file grows in steps of a megabyte.
func (s subject) stateKiB(t *testing.T) (size int) {
	paths, err := filepath.Glob(filepath.Join(s.stateDir, "*.db"))
	must(t, err)
	if len(paths) == 0 {
		t.Fatal("there is no state file")
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		size += int(info.Sys().(*syscall.Stat_t).Blocks / 2)
	}
	return size
}

func (s subject) cpu(t *testing.T) time.Duration {
	text, err := os.ReadFile(s.proc("stat"))
	must(t, err)
	fields := strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
	var user, system int // in hundredths of a second
	_, err = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	must(t, err)
	return time.Duration(user+system) * 10 * time.Millisecond
}

// A meter samples the gauges, and prints them as it goes.
type meter struct {
	t       *testing.T
	subject subject
	began   time.Time
	values  [][]int // of each gauge
	arrived []int
	cpu     time.Duration
}

func newMeter(t *testing.T, s subject) *meter {
	head := fmt.Sprintf("%8s  %-15s %8s", "time", "after", "arrived")
	for _, g := range gauges {
		head += fmt.Sprintf(" %14s", g.name)
	}
	t.Log(head)
	return &meter{t: t, subject: s, began: time.Now(), values: make([][]int, len(gauges))}
}

func (m *meter) sample(phase string, arrived int) {
	line := fmt.Sprintf("%8s  %-15s %8d", time.Since(m.began).Round(time.Second), phase, arrived)
	for i, g := range gauges {
		value := g.read(m.subject, m.t)
		m.values[i] = append(m.values[i], value)
		line += fmt.Sprintf(" %14d", value)
	}
	m.arrived, m.cpu = append(m.arrived, arrived), m.subject.cpu(m.t)
	m.t.Log(line)
}

func (m *meter) checkFlat(length time.Duration) {
	m.t.Logf("measured: Fluent Bit took %.1f%% of a core", 100*m.cpu.Seconds()/length.Seconds())
	for i, g := range gauges {
		second, last := median(quarter(m.values[i], 2)), median(quarter(m.values[i], 4))
		m.t.Logf("measured: %s, %d in the second quarter and %d in the last", g.name, second, last)
		if last > second+g.slack {
			m.t.Errorf("%s grew by more than %d", g.name, g.slack)
		}
	}
	if last := quarter(m.arrived, 4); slices.Min(last) == slices.Max(last) {
		m.t.Error("nothing arrived in the last quarter, so it proves nothing")
	}
}

// quarter counts from 1.
func quarter(values []int, n int) []int { return values[len(values)*(n-1)/4 : len(values)*n/4] }

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }
