package destinations

import (
	"net/http"
	"testing"
	"time"

	"http_loader/test/harness"
)

// s3Output has the defaults, but uploads soon and keeps its buffer with the test.
func s3Output(t *testing.T, m *mock) keys {
	return keys{"name": "s3", "endpoint": m.server.URL, "bucket": "logs", "region": "us-east-1", "upload_timeout": "1s", "store_dir": t.TempDir()}
}

// startS3Outage returns once a backlog has arrived, and an upload of more events has been refused.
func startS3Outage(t *testing.T) (*rig, *mock, *harness.Process) {
	m := newMock(t, whole(http.StatusOK))
	r := newRig(t, s3Output(t, m))
	r.followAdvice()
	p := r.start()
	r.awaitAll(p, &m.tally)
	m.failing.Store(true)
	r.ledger.Add(more)
	p.Await("a refused upload", func() bool { return m.refusals.Load() > 0 })
	r.awaitIdle(p, 6)
	return r, m, p
}

func TestAdviceForS3(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*harness.Process){"stop": (*harness.Process).Stop, "kill": (*harness.Process).Kill} {
		t.Run(name, func(t *testing.T) {
			r, m, p := startS3Outage(t)
			end(p)
			p = r.start()
			p.AwaitLog("Failed to send locally buffered data")
			m.failing.Store(false)
			// The buffer of an earlier run is tried again at the next flush.
			r.ledger.Add(1)
			r.awaitAll(p, &m.tally)
		})
	}
}

// On its defaults, s3 gives up within a minute.
func TestLongS3Outage(t *testing.T) {
	harness.Long(t)
	r, m, p := startS3Outage(t)
	if r.input["delivery"] == "reported" {
		t.Skip("SKIPPED: no setting makes s3 safe in this Fluent Bit")
	}
	for range 100 {
		r.ledger.Add(10)
		time.Sleep(time.Second)
	}
	m.failing.Store(false)
	p.Patience = 5 * time.Minute
	r.awaitAll(p, &m.tally)
}
