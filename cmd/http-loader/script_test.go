package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"http_loader/internal/demo"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"http-loader": main}) }

// TestScripts runs testdata/*.txtar. $API is the demo API with 2,000 events, and $API/hang never answers.
func TestScripts(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/", demo.New(demo.Options{Backlog: 2000}))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("API", server.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "await": await, "terminate": terminate, "events": events,
		},
	})
}

// status N PROGRAM ARGS... runs a program, and wants it to exit with N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	got, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		got, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the exit status is %d", got)
	}
}

// await PATTERN FILE waits for a pattern to appear in a file.
func await(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile(args[0])
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if content, _ := os.ReadFile(ts.MkAbs(args[1])); pattern.Match(content) {
			return
		}
	}
	ts.Fatalf("it did not appear")
}

// terminate sends SIGTERM to the programs in the background.
func terminate(ts *testscript.TestScript, _ bool, _ []string) {
	for _, cmd := range ts.BackgroundCmds() {
		ts.Check(cmd.Process.Signal(syscall.SIGTERM))
	}
}

// events FILE N once|at-least-once wants a file to hold the first N events, in order. Where repeats are
// allowed, so is a line that was cut off.
func events(ts *testscript.TestScript, _ bool, args []string) {
	seen, strict := 0, args[2] == "once"
	for line := range strings.Lines(ts.ReadFile(args[0])) {
		var event demo.Event
		_ = json.Unmarshal([]byte(line), &event) // a line that is not JSON has no id
		switch {
		case event.ID == demo.ID(seen):
			seen++
		case strict || event.ID > demo.ID(seen):
			ts.Fatalf("after %d events comes %q", seen, line)
		}
	}
	if strconv.Itoa(seen) != args[1] {
		ts.Fatalf("there are %d events", seen)
	}
}
