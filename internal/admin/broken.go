package admin

import (
	"slices"
	"time"

	"http_loader/internal/admin/metrics"
	"http_loader/internal/engine/status"
)

// A brokenSource is one of an input's many sources that could not be opened, or a list of them that could not be fetched.
type brokenSource struct {
	name   string
	status status.Status
}

// AddBroken shows a source that cannot start as having a fault, until remove is called. The error holds no secret.
func (h *Hub) AddBroken(name string, fault status.Fault, err error) (remove func()) {
	b := &brokenSource{name, status.Status{
		Phase: status.Stopped, Fault: fault, ConsecutiveFailures: 1, LastError: err.Error(), LastErrorAt: time.Now(),
	}}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.broken = append(h.broken, b)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.broken = slices.DeleteFunc(h.broken, func(other *brokenSource) bool { return other == b })
	}
}

func (b *brokenSource) summary() Summary {
	summary := summarize(b.name, &b.status)
	summary.Health = string(b.status.Fault)
	return summary
}

func (h *Hub) brokenSources() []*brokenSource {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.broken)
}

// statuses returns those of all sources, broken or not.
func (h *Hub) statuses() (all []metrics.Source) {
	for _, src := range h.Sources() {
		all = append(all, metrics.Source{Name: src.Config().Name, Status: src.Status()})
	}
	for _, b := range h.brokenSources() {
		all = append(all, metrics.Source{Name: b.name, Status: b.status})
	}
	return all
}
