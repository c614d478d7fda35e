package destinations

import (
	"syscall"
	"testing"

	"http_loader/test/harness"
	"http_loader/test/servers"
)

func forwardOutput(port int) keys { return keys{"name": "forward", "host": "127.0.0.1", "port": port} }

// The second Fluent Bit hangs and is then killed, with events in its socket that it has not read.
func TestAdviceForForward(t *testing.T) {
	port, receiver := servers.ReservePort(t), harness.NewReceiver(t)
	r := newRig(t, forwardOutput(port))
	r.followAdvice()
	startHub := func() *harness.Process {
		return harness.FluentBit.Start(t, harness.Pipeline{
			Inputs:  []keys{{"name": "forward", "listen": "127.0.0.1", "port": port}},
			Outputs: []keys{receiver.Output("*")},
		})
	}
	hub, p := startHub(), r.start()
	p.AwaitAll(receiver, r.ledger)

	hub.Signal(syscall.SIGSTOP)
	r.ledger.Add(more)
	r.awaitIdle(p, 6)
	hub.Kill()
	startHub()
	p.AwaitAll(receiver, r.ledger)
}
