package destinations

import (
	"net/http"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

// eachHazard runs a test with each of the common outputs that are hazards on their defaults.
func eachHazard(t *testing.T, test func(*testing.T, *rig)) {
	t.Parallel()
	for name, output := range map[string]func(*testing.T) keys{
		"es":      func(t *testing.T) keys { return newMock(t, bulk).output("es", nil) },
		"forward": func(t *testing.T) keys { return forwardOutput(servers.ReservePort(t)) },
		"kafka":   func(t *testing.T) keys { return kafkaOutput(servers.FreeAddress(t)) },
		"s3":      func(t *testing.T) keys { return s3Output(t, newMock(t, whole(http.StatusOK))) },
	} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, output(t))) })
	}
}

func TestAHazardHoldsItsInputAlone(t *testing.T) {
	eachHazard(t, func(t *testing.T, r *rig) {
		other, receiver := harness.NewLedger(t, harness.Book{Name: "other", Events: harness.Endless}), harness.NewReceiver(t)
		r.Inputs, r.Outputs = append(r.Inputs, other.Input()), append(r.Outputs, receiver.Output(other.Name))
		p := r.start()
		p.AwaitLog(tag, r.hazards()[0].Error())
		p.AwaitMore(receiver, other)
		other.End()
		p.AwaitAll(receiver, other)
		p.Stop()
		if requests := len(r.ledger.Requests()); requests > 0 {
			t.Errorf("the input made %d requests", requests)
		}
	})
}

func TestReportedPolls(t *testing.T) {
	eachHazard(t, func(t *testing.T, r *rig) {
		r.input["delivery"] = "reported"
		p := r.start()
		p.Await("a page", func() bool { return r.ledger.Served() > 0 })
		if p.Logged(r.hazards()[0].Error()) > 0 {
			t.Error("the hazard was logged")
		}
	})
}
