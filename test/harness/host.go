// Package harness runs the built plugin between a ledger, an API whose events are numbered, and a
// receiver that knows which of them arrived. It runs in a stand-in for Fluent Bit and in the real one.
//
// HTTP_LOADER_SO names the library, if it is not the one in the repository's root. FLUENT_BIT names the
// real program, if it is not on PATH. HTTP_LOADER_LONG=1 adds the tests that take minutes.
package harness

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// parallel is how many tests run at once, unless -parallel says. They mostly wait.
const parallel = 24

// scratch holds what is built for the length of a test binary.
var scratch string

// Main is the TestMain of a package that uses the harness.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "harness"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	_ = flag.Set("test.parallel", strconv.Itoa(parallel)) // the flag exists, and is parsed after this
	m.Run()
}

// Root returns the repository's root.
func Root() string {
	dir, _ := os.Getwd() // a test runs in its package's directory
	for parent := dir; parent != filepath.Dir(parent); parent = filepath.Dir(parent) {
		if _, err := os.Stat(filepath.Join(parent, "plugin", "entry.c")); err == nil {
			return parent
		}
	}
	return dir
}

// copyLibrary takes a copy, so that a build during the run does not change what is tested.
var copyLibrary = sync.OnceValues(func() (string, error) {
	content, err := os.ReadFile(cmp.Or(os.Getenv("HTTP_LOADER_SO"), filepath.Join(Root(), "http_loader.so")))
	if err != nil {
		return "", fmt.Errorf("run make first: %w", err)
	}
	path := filepath.Join(scratch, "http_loader.so")
	return path, os.WriteFile(path, content, 0o600)
})

// Library returns the path of the plugin under test.
func Library(t testing.TB) string {
	t.Helper()
	path, err := copyLibrary()
	must(t, err)
	return path
}

// Build returns a function that gives the path of a file, which its first call makes by running the
// command that command returns for that path.
func Build(name string, command func(path string) *exec.Cmd) func(testing.TB) string {
	build := sync.OnceValues(func() (string, error) {
		path := filepath.Join(scratch, name)
		if output, err := command(path).CombinedOutput(); err != nil {
			return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		return path, nil
	})
	return func(t testing.TB) string {
		t.Helper()
		path, err := build()
		must(t, err)
		return path
	}
}

// A Host is a program that loads the plugin.
type Host struct {
	Name string
	// Real is set for Fluent Bit itself. A stand-in has no filters, processors or storage, and of
	// outputs only Receiver.Output.
	Real    bool
	program func(testing.TB) string
}

var (
	// StandIn behaves as Fluent Bit 3.2 does, but retries after a second.
	StandIn = standIn("standin", "-rdynamic")
	// VendorBuild is the stand-in without exported functions, so that the stock callback is used.
	VendorBuild = standIn("vendor")
	// FluentBit skips the test if it is not installed.
	FluentBit = Host{Name: "fluent-bit", Real: true, program: findFluentBit}
)

func standIn(name string, flags ...string) Host {
	return Host{Name: name, program: Build(name, func(path string) *exec.Cmd {
		sources, _ := filepath.Glob(filepath.Join(Root(), "test", "standin", "*.c")) // gcc reports a lack of them
		cmd := exec.Command("gcc", "-O1", "-g", "-Wall", "-pthread", "-o", path)
		cmd.Args = append(append(append(cmd.Args, flags...), sources...), "-ldl")
		return cmd
	})}
}

func findFluentBit(t testing.TB) string {
	t.Helper()
	named := os.Getenv("FLUENT_BIT")
	path, err := exec.LookPath(cmp.Or(named, "fluent-bit"))
	if err != nil && named == "" {
		t.Skip("SKIPPED: fluent-bit is not installed")
	}
	must(t, err)
	return path
}

// AtLeast reports whether the host is Fluent Bit of that version or later.
func (h Host) AtLeast(t testing.TB, major, minor int) bool {
	t.Helper()
	if !h.Real {
		return false
	}
	output, err := exec.Command(h.program(t), "--version").Output()
	must(t, err)
	var hasMajor, hasMinor int
	_, version, _ := strings.Cut(string(output), " v")
	_, err = fmt.Sscanf(version, "%d.%d", &hasMajor, &hasMinor)
	must(t, err)
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}

// Each runs a test in the stand-in and in Fluent Bit. It makes t parallel.
func Each(t *testing.T, test func(*testing.T, Host)) { On(t, test, StandIn, FluentBit) }

// On runs a test in each of the hosts, side by side. It makes t parallel.
func On(t *testing.T, test func(*testing.T, Host), hosts ...Host) {
	t.Parallel()
	for _, h := range hosts {
		t.Run(h.Name, func(t *testing.T) {
			t.Parallel()
			h.program(t)
			test(t, h)
		})
	}
}

// Long skips a test that takes minutes, unless such tests were asked for.
func Long(t testing.TB) {
	t.Helper()
	if os.Getenv("HTTP_LOADER_LONG") != "1" {
		t.Skip("SKIPPED: the long tests run only with make test-long")
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
