package harness

import "fmt"

// Arrived counts the different events of a ledger that have arrived.
func (r *Receiver) Arrived(l *Ledger) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.arrivals[l.Name])
}

// Missing returns the first event of a ledger, from a number on, that has not arrived, or 0.
func (r *Receiver) Missing(l *Ledger, from int) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n, total := from, l.Total(); n <= total; n++ {
		if r.arrivals[l.Name][n] == 0 {
			return n
		}
	}
	return 0
}

// Repeats counts the arrivals of the ledgers' events after the first of each.
func (r *Receiver) Repeats(ledgers ...*Ledger) (repeats int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range ledgers {
		for _, count := range r.arrivals[l.Name] {
			repeats += count - 1
		}
	}
	return repeats
}

// AwaitAll waits until no event of the ledgers is missing at a receiver.
func (p *Process) AwaitAll(r *Receiver, ledgers ...*Ledger) {
	p.t.Helper()
	for _, l := range ledgers {
		missing := 1
		p.await(func() string {
			return fmt.Sprintf("event %d of ledger %s (%d of %d have arrived)", missing, l.Name, r.Arrived(l), l.Total())
		}, func() bool {
			missing = r.Missing(l, missing)
			return missing == 0
		})
	}
}

// AwaitMore waits until another page of each ledger has arrived.
func (p *Process) AwaitMore(r *Receiver, ledgers ...*Ledger) {
	p.t.Helper()
	for _, l := range ledgers {
		enough := r.Arrived(l) + l.PageSize
		p.Await("more events of ledger "+l.Name, func() bool { return r.Arrived(l) >= enough })
	}
}
