package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"testing"
	"time"

	"http_loader/test/harness"
)

var one = harness.Book{Name: "a", Events: 120}

func TestManyInputsShareADataDir(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		books, dir := make([]harness.Book, 20), t.TempDir()
		for i := range books {
			books[i] = harness.Book{Name: fmt.Sprint("l", i), Events: 60 + i}
		}
		r := newRig(t, h, keys{"data_dir": dir, "alias": nil, "tag": nil}, books...)
		r.finishWithin(r.start(), 0)
		// An input's name follows from its place in the config. Its state must not.
		r.Inputs = append(r.Inputs[1:], r.Inputs[0])
		r.add(10)
		r.finishWithin(r.start(), 0)
		if files, _ := os.ReadDir(dir); len(files) != len(books) {
			t.Errorf("%d state files for %d inputs", len(files), len(books))
		}
	})
}

func wantHeaders(t *testing.T, l *harness.Ledger, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got := l.Requests()[0].Header.Get(name); got != value {
			t.Errorf("header %s is %q, want %q", name, got, value)
		}
	}
}

func TestClassicFormat(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{
			"header":      []string{`"X-One: 1\nX-Two: {{printf "%s" "2"}}"`, `X-Three: "3"`, `'X-Four: {{secrets.FOUR}}'`},
			"config_file": writeFile(t, "more.yaml", "records: .items\n"),
			"records":     nil,
		}, one)
		r.Inputs[0]["url"] = fmt.Sprintf(`"%s"`, r.Inputs[0]["url"])
		r.Classic, r.Env = true, []string{"FOUR=four-from-env"}
		r.finishWithin(r.start(), 0)
		wantHeaders(t, r.ledgers[0], map[string]string{"X-One": "1", "X-Two": "2", "X-Three": `"3"`, "X-Four": "four-from-env"})
	})
}

func TestYAMLFormat(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{"header": "X-One: 1\nX-Two: \"{{add 1 1}}\"\n", "core.interval": "ignored"}, one, harness.Book{Name: "b", Events: 1})
		r.Inputs[1]["header"] = []string{"X-One: 1", "X-Two: 2"}
		r.finishWithin(r.start(), 0)
		wantHeaders(t, r.ledgers[0], map[string]string{"X-One": "1", "X-Two": `"2"`})
		wantHeaders(t, r.ledgers[1], map[string]string{"X-One": "1", "X-Two": "2"})
	}, harness.FluentBit)
}

// requireOAuth2 makes the ledgers want a token, and returns the keys that get one.
func requireOAuth2(t *testing.T, secret, token string, ledgers ...*harness.Ledger) keys {
	for _, l := range ledgers {
		l.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
			refused := r.Header.Get("Authorization") != "Bearer "+token
			if refused {
				w.WriteHeader(http.StatusUnauthorized)
			}
			return refused
		})
	}
	url := harness.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		if id, given, _ := r.BasicAuth(); id != "collector" || given != secret || r.FormValue("scope") != "logs" || r.FormValue("audience") != "api" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"token_type":"Bearer","access_token":"`+token+`"}`)
	})
	return keys{
		"oauth2_token_url": url, "oauth2_client_id": "collector", "oauth2_client_secret": secret,
		"oauth2_scopes": "logs", "oauth2_endpoint_params": "audience=api",
	}
}

// Fluent Bit 5 would take these keys for its own.
func TestOAuth2Keys(t *testing.T) {
	t.Parallel()
	loadings := map[string]func(*testing.T, *rig){
		"yaml":         func(*testing.T, *rig) {},
		"classic":      func(_ *testing.T, r *rig) { r.Classic = true },
		"plugins":      func(_ *testing.T, r *rig) { r.PluginsInConfig = true },
		"second":       func(t *testing.T, r *rig) { r.Plugins = []string{neighbour(t), harness.Library(t)} },
		"plugins_file": loadFromPluginsFile,
	}
	for name, load := range loadings {
		t.Run(name, func(t *testing.T) {
			harness.On(t, func(t *testing.T, h host) {
				r := newRig(t, h, nil, pair(harness.Endless)...)
				oauth2 := requireOAuth2(t, "sesame-opens", "a-fine-token", r.ledgers...)
				r.Inputs = []keys{{"name": "dummy", "tag": "noise"}, r.Inputs[0].With(oauth2), r.Inputs[1].With(oauth2)}
				load(t, r)
				p := r.startFlowing()
				for range 2 {
					p.Reload()
					p.AwaitMore(r.receiver, r.ledgers...)
				}
				r.finishWithin(p, 0)
			}, harness.FluentBit)
		})
	}
}

func loadFromPluginsFile(t *testing.T, r *rig) {
	r.Classic, r.Plugins = true, []string{}
	r.Service = keys{"plugins_file": writeFile(t, "plugins.conf", "[PLUGINS]\n    Path "+harness.Library(t)+"\n")}
}

func TestBadConfigEndsTheProcess(t *testing.T) {
	t.Parallel()
	faults := map[string]struct {
		keys keys
		want []string
	}{
		"misspelt key":   {keys{"pull_intervall": "1s"}, []string{"pull_intervall", "did you mean pull_interval"}},
		"misspelt oauth": {keys{"oauth2_client": "x"}, []string{"oauth2_client", "no such key"}},
		"bad template":   {keys{"body": "{{if .Index}"}, []string{"body", "1"}},
		"missing secret": {keys{"header": "X-Key: {{secrets.ABSENT}}"}, []string{"header", "ABSENT"}},
		"no url":         {keys{"url": nil}, []string{"url", "required"}},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			harness.Each(t, func(t *testing.T, h host) {
				r := newRig(t, h, nil, pair(10)...)
				r.Inputs[1] = r.Inputs[1].With(fault.keys)
				wantFailedStart(t, r, append(fault.want, "[input:http_loader:b]")...)
			})
		})
	}
}

func TestTwoInputsMayNotShareState(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{"alias": nil}, one)
		r.Inputs = append(r.Inputs, r.Inputs[0])
		wantFailedStart(t, r, "[input:http_loader:http_loader.1]", "alias")
	})
}

func wantFailedStart(t *testing.T, r *rig, line ...string) {
	t.Helper()
	p := r.start()
	if status := p.Wait(); status <= 0 || p.Logged(line...) == 0 {
		t.Errorf("exit status %d, want a failure and a line with %q", status, line)
	}
	if len(r.ledgers[0].Requests()) > 0 {
		t.Error("an input polled although the start failed")
	}
}

var daemonPid = regexp.MustCompile(`(?s)pid=(\d+).*'daemon on': turn it off`)

func TestDaemonIsRefused(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		r := newRig(t, h, nil, one)
		log := writeFile(t, "log", "")
		r.Service = keys{"daemon": "on", "log_file": log}
		p := r.start()
		for deadline := time.Now().Add(p.Patience); ; time.Sleep(100 * time.Millisecond) {
			text, _ := os.ReadFile(log)
			if match := daemonPid.FindSubmatch(text); match != nil {
				// A process that has ended has no program, even before it is reaped.
				if _, err := os.Readlink(fmt.Sprintf("/proc/%s/exe", match[1])); err != nil {
					return
				}
			}
			if time.Now().After(deadline) {
				t.Fatalf("the daemon has not given its reason and ended:\n%s", text)
			}
		}
	}, harness.FluentBit)
}

func TestExitOnStop(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery.With(keys{"stop": "{{not .Response.Body.more}}", "exit_on_stop": "on"}),
			one, harness.Book{Name: "b", Events: 1500}, harness.Book{Name: "c", Events: harness.Endless})
		r.Inputs[2]["exit_on_stop"] = "off"
		p := r.start()
		if status := p.Wait(); status != 0 {
			t.Errorf("exit status %d", status)
		}
		p.AwaitAll(r.receiver, r.ledgers[:2]...)
	}, bothHosts...)
}

func TestStopAloneLeavesTheHostRunning(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		r := newRig(t, h, keys{"stop": "{{not .Response.Body.more}}"}, one, harness.Book{Name: "b", Events: harness.Endless})
		p := r.start()
		p.AwaitAll(r.receiver, r.ledgers[0])
		for range 2 {
			p.AwaitMore(r.receiver, r.ledgers[1])
		}
		if r.finishWithin(p, 0); len(r.ledgers[0].Requests()) != 3 {
			t.Errorf("%d requests for three pages", len(r.ledgers[0].Requests()))
		}
	})
}

func TestAURLAndAnIntervalSuffice(t *testing.T) {
	harness.Each(t, func(t *testing.T, h host) {
		receiver := harness.NewReceiver(t)
		url := harness.Serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"status":"green"}`) })
		p := h.Start(t, harness.Pipeline{
			Inputs:  []keys{{"name": "http_loader", "url": url, "pull_interval": "200ms", "data_dir": t.TempDir()}},
			Outputs: []keys{receiver.Output("*")},
		})
		p.Await("two polls", func() bool { return len(receiver.Records()) >= 2 })
		if got := receiver.Records()[1]; got["status"] != "green" {
			t.Errorf("got %v", got)
		}
	})
}

func TestAVendorsBuildUsesTheStockCallback(t *testing.T) {
	eachDelivery(t, func(t *testing.T, h host, delivery keys) {
		r := newRig(t, h, delivery.With(keys{"header": "X-One: 1"}), pair(harness.Endless)...)
		p := r.startFlowing()
		p.Reload()
		p.AwaitMore(r.receiver, r.ledgers...)
		if p.Stop(); p.Logged("stock callback") != 1 {
			t.Error("the log must say once that the stock callback is used")
		}
		r.finish(r.start())
		wantHeaders(t, r.ledgers[0], map[string]string{"X-One": "1"})
	}, harness.VendorBuild)
}
