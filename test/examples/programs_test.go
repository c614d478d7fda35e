package examples_test

import (
	"cmp"
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"http_loader/internal/cli/demo"
	"http_loader/test/harness"
)

// patience is how long a program may run before its test fails. It is no measure of speed.
const patience = 2 * time.Minute

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func fluentBit(t *testing.T) string {
	t.Helper()
	path, err := exec.LookPath(cmp.Or(os.Getenv("FLUENT_BIT"), "fluent-bit"))
	if err != nil && os.Getenv("FLUENT_BIT") == "" {
		t.Skip("SKIPPED: no Fluent Bit on PATH or in FLUENT_BIT")
	}
	must(t, err)
	return path
}

// command returns a program that is asked to end when the test does, or when patience runs out.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 20*time.Second
	return cmd
}

// runConfig runs a program on a config in which only the address is replaced, until all events are out.
func runConfig(t *testing.T, path, program string, args ...string) {
	if _, err := os.Stat("/data/storage"); err == nil {
		t.Skip("SKIPPED: /data/storage exists here, and the examples would keep their state in it")
	}
	server := httptest.NewServer(demo.New(demo.Options{Backlog: backlog}))
	defer server.Close()
	dir := t.TempDir()
	text := strings.ReplaceAll(read(t, path), demo.DefaultAddress, server.Listener.Addr().String())
	path = filepath.Join(dir, filepath.Base(path))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	output, err := os.Create(filepath.Join(dir, "output"))
	must(t, err)
	defer output.Close()

	var log strings.Builder
	cmd := command(t, program, append(args, "-c", path)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"HOME=" + dir}, output, &log
	must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && len(idsIn(read(t, output.Name()))) < backlog {
		time.Sleep(50 * time.Millisecond)
	}
	if !strings.Contains(text, "exit_on_stop") {
		_ = cmd.Process.Signal(syscall.SIGTERM) // if it has ended, its status tells why
	}
	if err := <-ended; err != nil || strings.Contains(log.String(), "error]") {
		t.Errorf("it ended with %v, and logged:\n%s", err, &log)
	}
	wantEachOnce(t, read(t, output.Name()), backlog)
}

func TestInTheCommand(t *testing.T) {
	eachConfig(t, func(t *testing.T, path string) {
		runConfig(t, path, filepath.Join(harness.Root(), "bin", "http-loader"), "run")
	})
}

func TestInFluentBit(t *testing.T) {
	program := fluentBit(t)
	eachConfig(t, func(t *testing.T, path string) { runConfig(t, path, program, "-e", harness.Library(t)) })
}

// runDemo runs demo.sh with only its own tools on PATH, and checks that it leaves no file behind.
func runDemo(t *testing.T, env ...string) (output string, err error) {
	tools, scratch := t.TempDir(), t.TempDir()
	for tool := range strings.FieldsSeq("cat dirname grep mkfifo mktemp rm sed sleep tee") {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, filepath.Join(tools, tool)))
	}
	cmd := command(t, "sh", filepath.Join(harness.Root(), "examples", "demo.sh"))
	cmd.Dir = scratch
	cmd.Env = append([]string{"PATH=" + tools, "HOME=" + scratch, "TMPDIR=" + scratch, "DEMO_SECONDS=1"}, env...)
	printed, err := cmd.CombinedOutput() // this also waits for any process that the script has left running
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("the demo left %v behind", left)
	}
	return string(printed), err
}

func TestDemo(t *testing.T) {
	t.Parallel()
	for way, program := range map[string]func(*testing.T) string{
		"http_loader.so":      fluentBit,
		"bin/http-loader run": func(*testing.T) string { return "" },
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			output, err := runDemo(t, "DEMO_ADDRESS=127.0.0.1:0", "FLUENT_BIT="+program(t))
			if err != nil || !strings.Contains(output, way+" -c fluent-bit.conf") || !strings.Contains(output, "Done: ") {
				t.Fatalf("it ended with %v:\n%s", err, output)
			}
			wantEachOnce(t, output, 5)
		})
	}
}

func TestDemoExplainsABusyPort(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(nil)
	defer server.Close()
	output, err := runDemo(t, "DEMO_ADDRESS="+server.Listener.Addr().String())
	if err == nil || !strings.Contains(output, "address already in use") || !strings.Contains(output, "DEMO_ADDRESS=") {
		t.Errorf("it ended with %v:\n%s", err, output)
	}
}
