package admin

import (
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// ask returns the body of a good answer to a request such as "GET /healthz", or else nothing.
func ask(t *testing.T, address, line string) string {
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+address+path, nil)
	must(t, err)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return ""
	}
	return string(body)
}

func TestTheAPIOutlivesAHotReload(t *testing.T) {
	harness.Each(t, func(t *testing.T, host harness.Host) {
		address, receiver := servers.FreeAddress(t), harness.NewReceiver(t)
		first, second := harness.NewLedger(t, harness.Book{Name: "a", Events: 60}), harness.NewLedger(t, harness.Book{Name: "b", Events: 60})
		p := host.Start(t, harness.Pipeline{
			Service: harness.Keys{"flush": "0.2", "grace": 1},
			Inputs:  []harness.Keys{first.Input().With(harness.Keys{"admin_listen": address}), second.Input()},
			Outputs: []harness.Keys{receiver.Output("*")},
		})
		for round := range 2 {
			p.Await("each source to be listed once, and not paused", func() bool {
				listing := ask(t, address, "GET "+sources)
				return strings.Count(listing, `"name"`) == 2 && !strings.Contains(listing, "paused")
			})
			first.Add(60)
			second.Add(60)
			p.AwaitAll(receiver, first, second)
			if ask(t, address, "GET "+sources+"/a/export") == "" || !strings.Contains(ask(t, address, "POST "+sources+"/b/pause"), "paused") {
				t.Fatalf("an order was refused in round %d", round)
			}
			if round == 0 {
				p.Reload()
			}
		}
		ask(t, address, "POST "+sources+"/a/reset")
		p.Await("the events to come again", func() bool { return receiver.Repeats(first) >= first.Total() })
		p.Stop()
	})
}

var ourSeries = regexp.MustCompile(`(?m)^(http_loader_\w+)\{(.*)\} (\S+)`)

// seriesOf returns our series in a scrape, each with its value if that stands still.
func seriesOf(scraped string) (all []string) {
	for _, parts := range ourSeries.FindAllStringSubmatch(scraped, -1) {
		labels := strings.Split(parts[2], ",")
		slices.Sort(labels)
		series := parts[1] + "{" + strings.Join(labels, ",") + "}"
		if !strings.HasSuffix(parts[1], "_sum") { // the two round differently
			series += " " + parts[3]
		}
		all = append(all, series)
	}
	slices.Sort(all)
	return all
}

func TestFluentBitsOwnEndpointHasTheSameMetrics(t *testing.T) {
	harness.On(t, func(t *testing.T, host harness.Host) {
		address, theirs, receiver := servers.FreeAddress(t), servers.FreeAddress(t), harness.NewReceiver(t)
		_, port, _ := net.SplitHostPort(theirs)
		ledger := harness.NewLedger(t, harness.Book{Name: "a", Events: 30})
		p := host.Start(t, harness.Pipeline{
			Service: harness.Keys{"flush": "0.2", "grace": 1, "http_server": "on", "http_listen": "127.0.0.1", "http_port": port},
			Inputs:  []harness.Keys{ledger.Input().With(harness.Keys{"admin_listen": address, "pull_interval": "1h"})},
			Outputs: []harness.Keys{receiver.Output("*")},
		})
		var own, hosts []string
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("ours:\n%s\nFluent Bit's:\n%s", strings.Join(own, "\n"), strings.Join(hosts, "\n"))
			}
		})
		p.Await("the endpoints to agree", func() bool {
			own, hosts = seriesOf(ask(t, address, "GET /metrics")), seriesOf(ask(t, theirs, "GET /api/v2/metrics/prometheus"))
			return slices.Contains(own, `http_loader_records_total{source="a"} 30`) && slices.Equal(own, hosts)
		})
		p.Stop()
	}, harness.FluentBit)
}
