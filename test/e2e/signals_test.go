package e2e

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"http_loader/test/harness"
)

var neighbour = harness.Build("neighbour.so", func(path string) *exec.Cmd {
	return exec.Command("go", "build", "-C", "testdata/neighbour", "-buildvcs=false", "-trimpath", "-buildmode=c-shared", "-o", path)
})

// pester sends both signals several times while records flow.
func (r *rig) pester(p *harness.Process) {
	r.t.Helper()
	for range 2 {
		for range 5 {
			p.Signal(syscall.SIGCONT)
			time.Sleep(30 * time.Millisecond)
		}
		p.AwaitMore(r.receiver, r.ledgers...)
		p.Reload()
		p.AwaitMore(r.receiver, r.ledgers...)
	}
}

func TestSignals(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, pair(harness.Endless)...)
		p := r.startFlowing()
		r.pester(p)
		if r.finishWithin(p, 0); !h.Real && p.Logged("[signals] Go's handlers are in place") != 3 {
			t.Error("the host's handlers displaced Go's")
		}
	})
}

// Nothing makes our own Go code fault, so it is the neighbour that shows a fault being recovered.
func TestSignalsBesideAnotherGoPlugin(t *testing.T) {
	t.Parallel()
	for name, first := range map[string]int{"ours first": 0, "ours second": 1} {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				r := newRig(t, h, nil, pair(harness.Endless)...)
				plugins, trigger := []string{harness.Library(t), neighbour(t)}, filepath.Join(t.TempDir(), "fault")
				r.Plugins, r.Env = []string{plugins[first], plugins[1-first]}, []string{"NEIGHBOUR_FAULT=" + trigger}
				r.Outputs = append(r.Outputs, keys{"name": "neighbour", "match": "*"})
				p := r.startFlowing()
				r.pester(p)
				p.AwaitLog("neighbour flushed")
				must(t, os.WriteFile(trigger, nil, 0o600))
				p.AwaitLog("neighbour recovered", "nil pointer dereference")
				r.finishWithin(p, 0)
			}, harness.FluentBit)
		})
	}
}

func TestSIGTERMWhileARequestHangs(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		hanging := make(chan bool, 3)
		url := harness.Serve(t, hang(func() { hanging <- true }))
		r := newRig(t, h, nil, one)
		for name, more := range hangs(url) {
			r.Inputs = append(r.Inputs, r.Inputs[0].With(more).With(keys{"alias": name}))
		}
		p := r.start()
		p.Await("three requests", func() bool { return len(hanging) == 3 })
		p.AwaitAll(r.receiver, r.ledgers...)
		p.Patience = 30 * time.Second // under every time limit of a request
		r.finishWithin(p, 0)
	})
}

func TestTimeoutEndsARequestThatHangs(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{"timeout": "1s"}, one)
		base, inputs := r.Inputs[0], hangs(harness.Serve(t, hang(func() {})))
		r.Inputs = nil
		for name, more := range inputs {
			r.Inputs = append(r.Inputs, base.With(more).With(keys{"alias": name}))
		}
		p := r.start()
		for name := range inputs {
			p.AwaitLog(":"+name+"]", "timeout", "the position holds")
		}
	})
}

// hangs returns, by alias, the keys of inputs that meet each of hang's ways.
func hangs(url string) map[string]keys {
	return map[string]keys{
		"silent":  {"url": url},
		"trickle": {"url": url + "/trickle"},
		"login":   {"oauth2_token_url": url, "oauth2_client_id": "collector", "oauth2_client_secret": "sesame-opens"},
	}
}

// hang never finishes a response. Under /trickle it sends a byte a second.
func hang(begun func()) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // the server notices a client's leaving only once the body is read
		for begun(); ; {
			if r.URL.Path == "/trickle" {
				_, _ = w.Write([]byte(" "))
				w.(http.Flusher).Flush()
			}
			select {
			case <-time.After(time.Second):
			case <-r.Context().Done():
				return
			}
		}
	}
}
