package destinations

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"testing"

	"http_loader/test/harness"
)

// surviveOutage sends a backlog, and then more events while the mock fails for longer than Fluent Bit retries.
func (r *rig) surviveOutage(m *mock) {
	r.t.Helper()
	p := r.start()
	r.awaitAll(p, &m.tally)
	m.failing.Store(true)
	r.ledger.Add(more)
	p.AwaitLog(dropped)
	m.failing.Store(false)
	r.awaitAll(p, &m.tally)
}

func TestOutputsThatReportAnOutage(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status int
		keys   keys
	}{
		"splunk":        {http.StatusOK, keys{"splunk_token": "test"}},
		"loki":          {http.StatusNoContent, nil},
		"datadog":       {http.StatusAccepted, keys{"apikey": "test"}},
		"opentelemetry": {http.StatusOK, nil},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMock(t, whole(c.status))
			newRig(t, m.output(name, c.keys)).surviveOutage(m)
		})
	}
	t.Run("azure", func(t *testing.T) {
		m := serve(t, httptest.NewTLSServer, whole(http.StatusOK))
		// It puts the customer's id before the host, which makes 127.0.0.1.
		loopback := keys{"customer_id": "127", "host": "0.0.1", "shared_key": "dGVzdA==", "tls.verify": "off"}
		newRig(t, m.output("azure", loopback)).surviveOutage(m)
	})
}

func TestAdviceForES(t *testing.T) {
	m := newMock(t, bulk)
	r := newRig(t, m.output("es", nil))
	r.followAdvice()
	r.surviveOutage(m)
}

// If this fails, es has been mended, and its row should say since when.
func TestESLosesRefusedItems(t *testing.T) {
	m := newMock(t, bulk)
	m.failing.Store(true)
	r := newRig(t, m.output("es", nil))
	r.input["delivery"] = "reported"
	p := r.start()
	p.Await("the items that are not refused", func() bool { return m.events() >= backlog*9/10 })
	m.failing.Store(false)
	r.awaitIdle(p, 4)
	p.Stop()
	if m.events() == backlog || p.Logged("failed to flush") > 0 {
		t.Errorf("es noticed the refusals: %d of %d events arrived", m.events(), backlog)
	}
}

func TestAdviceForAzureBlob(t *testing.T) {
	m := newMock(t, whole(http.StatusCreated))
	r := newRig(t, keys{
		"name": "azure_blob", "endpoint": m.server.URL, "emulator_mode": "on", "tls": "off", "auto_create_container": "off",
		"account_name": "test", "shared_key": "dGVzdA==", "container_name": "logs", "blob_type": "blockblob",
	})
	r.followAdvice()
	r.surviveOutage(m)
}

func TestAdviceForLokiTenants(t *testing.T) {
	m := newMock(t, func(m *mock, w http.ResponseWriter, r *http.Request, body []byte) {
		if r.Header.Get("X-Scope-OrgID") == "steady" {
			m.add(body)
			return
		}
		whole(http.StatusNoContent)(m, w, r, body)
	})
	r := newRig(t, m.output("loki", keys{"tenant_id_key": "tenant"}))
	if len(r.hazards()) == 0 {
		t.Skip("SKIPPED: this Fluent Bit does not split a chunk by tenant")
	}
	r.input["records"] = markEvents + ` | .tenant = (if .n % 2 == 0 then "steady" else "failing" end)`
	r.followAdvice()
	r.surviveOutage(m)
}

// The first event is in the first batch of its chunk, whose result the output would forget if another followed.
func TestOpenTelemetryLosesNoBatch(t *testing.T) {
	t.Parallel()
	m := newMock(t, func(m *mock, w http.ResponseWriter, _ *http.Request, body []byte) {
		if bytes.Contains(body, []byte("event-1-end")) && m.failing.Swap(false) {
			m.refuse(w)
			return
		}
		m.add(body)
	})
	m.failing.Store(true)
	r := rigOf(t, harness.Book{Name: tag, Events: 10_000, PageSize: 2500}, m.output("opentelemetry", nil))
	r.awaitAll(r.start(), &m.tally)
	if m.refusals.Load() != 1 {
		t.Errorf("%d requests were refused, want 1", m.refusals.Load())
	}
}
