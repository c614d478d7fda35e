package tenants

import (
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/test/harness"
)

// crowd gives a rig so many tenants, each of which has one event. They poll once an hour.
func crowd(t *testing.T, h host, tenants int) *rig {
	r := newRig(t, h, 0, "unused")
	url := harness.Serve(t, func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `{"items": [{"id": %q}]}`, request.URL.Path)
	})
	list := make([]keys, tenants)
	for i := range list {
		list[i] = keys{"alias": i, "url": fmt.Sprintf("%s/%d", url, i)}
	}
	r.list(list...)
	r.input["pagination"], r.input["id_path"], r.input["pull_interval"] = "link", ".id", "1h"
	return r
}

func descriptors(t *testing.T, p *harness.Process) int {
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Pid()))
	must(t, err)
	return len(entries)
}

func TestSourcesAtRestHoldNoDescriptor(t *testing.T) {
	harness.On(t, func(t *testing.T, h host) {
		const tenants = 60
		r := crowd(t, h, tenants)
		p := r.start()
		p.Await("an event of each", func() bool { return len(r.receiver.Records()) == tenants })
		p.Await("files and connections to be closed", func() bool { return descriptors(t, p) < tenants/2 })

		// The states are still in use.
		r.input["admin_listen"] = nil
		r.Inputs = []keys{r.input.With(nil)}
		r.start().AwaitLog("shop/0]", "in use")
	}, harness.StandIn)
}

func cpuTime(t *testing.T, p *harness.Process) time.Duration {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Pid()))
	must(t, err)
	fields := strings.Fields(string(stat))
	user, _ := strconv.Atoi(fields[13]) // they are digits
	system, _ := strconv.Atoi(fields[14])
	return time.Duration(user+system) * 10 * time.Millisecond
}

func TestLongScale(t *testing.T) {
	harness.Long(t)
	const hostMemory, sourceMemory, rest = 100 << 20, 120 << 10, 10 * time.Second
	for _, tenants := range []int{1000, 10_000} {
		t.Run(strconv.Itoa(tenants), func(t *testing.T) {
			r := crowd(t, harness.FluentBit, tenants)
			began := time.Now()
			p := r.start()
			p.Patience = 5 * time.Minute
			p.Await("the first event", func() bool { return len(r.receiver.Records()) > 0 })
			first := time.Since(began)
			p.Await("an event of each", func() bool { return len(r.receiver.Records()) >= tenants })
			all := time.Since(began)
			p.Await("files and connections to be closed", func() bool { return descriptors(t, p) < 100 })
			busy := cpuTime(t, p)
			time.Sleep(rest)
			idle, memory := cpuTime(t, p)-busy, p.PeakRSS()
			began = time.Now()
			p.Stop()
			t.Logf("measured: first event after %.1f s, all after %.1f s and %.1f s of CPU; %.1f%% of a core at rest; at most %d MB; a stop of %.1f s",
				first.Seconds(), all.Seconds(), busy.Seconds(), 100*idle.Seconds()/rest.Seconds(), memory>>20, time.Since(began).Seconds())
			if memory > hostMemory+tenants*sourceMemory {
				t.Errorf("it took %d MB", memory>>20)
			}
		})
	}
}
