package e2e

import (
	"flag"
	"io"
	"net/http"
	"net/url"
	"testing"
	"time"

	"http_loader/test/harness"
)

var throughput = flag.Duration("throughput", 0, "compare the two values of delivery, in runs of this length")

// TestCostOfDelivered wants a quiet machine. The order of the runs evens out a steady drift in its speed.
func TestCostOfDelivered(t *testing.T) {
	if *throughput == 0 {
		t.Skip("SKIPPED: the cost of delivery: delivered is measured only with -throughput")
	}
	sink, err := url.Parse(harness.Serve(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	must(t, err)
	events := map[string]float64{}
	for _, delivery := range []string{"accepted", "delivered", "delivered", "accepted"} {
		r := newRig(t, harness.FluentBit, keys{"delivery": delivery, "pull_interval": "1ns"},
			harness.Book{Name: "a", Events: harness.Endless, PageSize: 1000, Padding: 1170})
		r.Outputs[0]["port"] = sink.Port()
		p := r.start()
		time.Sleep(*throughput)
		p.Stop()
		served := float64(r.ledgers[0].Served())
		events[delivery] += served
		t.Logf("measured: %s, %.0f events a second", delivery, served/throughput.Seconds())
	}
	cost := 1 - events["delivered"]/events["accepted"]
	if t.Logf("measured: delivered costs %.1f%%", 100*cost); cost >= 0.05 {
		t.Error("that is not under 5%")
	}
}
