package harness

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tinylib/msgp/msgp"

	"http_loader/test/servers"
)

// A Mode is how a receiver behaves: one of these, or an HTTP status that it answers with.
type Mode int

// The modes that are not a failing status.
const (
	Healthy Mode = http.StatusOK
	// Down refuses connections.
	Down Mode = -iota
	// Stalled accepts requests, and closes them unanswered when the mode changes.
	Stalled
	// Silent accepts requests and never answers them, even after the mode has changed.
	Silent
)

// Unwelcome is text for which a receiver refuses a chunk, in any mode.
const Unwelcome = "refuse-this-chunk"

// A Refusal gives the status with which a healthy receiver refuses a request, or 0 to take it.
type Refusal func(size int, records []Record) (status int)

// A Record is the body of one log event. Integers are int64, or uint64 if they need it.
type Record = map[string]any

// A Receiver takes msgpack or JSON from the http output.
type Receiver struct {
	t    testing.TB
	port int

	mu       sync.Mutex
	server   *http.Server // nil while down
	mode     Mode
	changed  chan struct{}
	delay    time.Duration
	refusal  Refusal
	turned   int
	records  []Record
	arrivals map[string]map[int]int // by ledger and number
}

// NewReceiver runs a healthy receiver until the test ends.
func NewReceiver(t testing.TB) *Receiver {
	t.Helper()
	r := &Receiver{t: t, port: servers.ReservePort(t), changed: make(chan struct{}), arrivals: map[string]map[int]int{}}
	r.Set(Healthy)
	t.Cleanup(func() { r.Set(Down) })
	return r
}

// Output returns the keys of an output that sends it the tags that match.
func (r *Receiver) Output(match string) Keys {
	return Keys{"name": "http", "match": match, "host": "127.0.0.1", "port": r.port, "format": "msgpack"}
}

// Set changes the mode.
func (r *Receiver) Set(mode Mode) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.changed)
	r.mode, r.changed = mode, make(chan struct{})
	switch {
	case mode == Down && r.server != nil:
		r.server.Close()
		r.server = nil
	case mode != Down && r.server == nil:
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", r.port))
		must(r.t, err)
		server := &http.Server{Handler: http.HandlerFunc(r.serve)}
		r.server = server
		go func() { _ = server.Serve(listener) }() // it ends by Close
	}
}

// SetDelay makes it slow to answer.
func (r *Receiver) SetDelay(delay time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.delay = delay
}

// SetRefusal replaces the refusal. Nil is none.
func (r *Receiver) SetRefusal(refusal Refusal) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.refusal = refusal
}

// Port returns the port of loopback that it listens on.
func (r *Receiver) Port() int { return r.port }

func (r *Receiver) serve(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	decode := decodeMsgPack
	if request.Header.Get("Content-Type") == "application/json" {
		decode = decodeJSON
	}
	records, err := decode(body)
	if err != nil {
		r.t.Errorf("the receiver got a bad chunk: %v", err)
	}
	r.mu.Lock()
	mode, changed, delay := r.mode, r.changed, r.delay
	if bytes.Contains(body, []byte(Unwelcome)) {
		mode = http.StatusBadRequest
	}
	if mode == Healthy && r.refusal != nil {
		mode = cmp.Or(Mode(r.refusal(len(body), records)), Healthy)
	}
	if mode != Healthy {
		r.turned++
	}
	r.mu.Unlock()
	switch mode {
	case Healthy:
		r.take(records)
		time.Sleep(delay)
	case Silent:
		changed = nil
		fallthrough
	case Stalled:
		select {
		case <-changed:
		case <-request.Context().Done():
		}
		fallthrough
	case Down:
		panic(http.ErrAbortHandler)
	default:
		w.WriteHeader(int(mode))
	}
}

func (r *Receiver) take(records []Record) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		delete(record, "pad")
		name, _ := record["ledger"].(string)
		if n, numbered := record["n"].(int64); numbered {
			if r.arrivals[name] == nil {
				r.arrivals[name] = map[int]int{}
			}
			r.arrivals[name][int(n)]++
		}
	}
	r.records = append(r.records, records...)
}

// decodeJSON reads an array of records, whose only number is n.
func decodeJSON(body []byte) (records []Record, err error) {
	err = json.Unmarshal(body, &records)
	for _, record := range records {
		if n, numbered := record["n"].(float64); numbered {
			record["n"] = int64(n)
		}
	}
	return records, err
}

// decodeMsgPack reads log events, each an array of a header and a body.
func decodeMsgPack(chunk []byte) (records []Record, err error) {
	for len(chunk) > 0 {
		_, header, arrayErr := msgp.ReadArrayHeaderBytes(chunk)
		body, headerErr := msgp.Skip(header)
		record, rest, bodyErr := msgp.ReadMapStrIntfBytes(body, nil)
		if err := errors.Join(arrayErr, headerErr, bodyErr); err != nil {
			return records, err
		}
		signed(record)
		records, chunk = append(records, record), rest
	}
	return records, nil
}

// signed undoes msgpack's choice between two types for the same integer.
func signed(value any) any {
	switch v := value.(type) {
	case uint64:
		if int64(v) >= 0 {
			return int64(v)
		}
	case []any:
		for i := range v {
			v[i] = signed(v[i])
		}
	case Record:
		for key := range v {
			v[key] = signed(v[key])
		}
	}
	return value
}

// Records returns what has arrived, less the ledger's padding.
func (r *Receiver) Records() []Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.records)
}

// TurnedAway counts the requests that it has read and not accepted.
func (r *Receiver) TurnedAway() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turned
}
