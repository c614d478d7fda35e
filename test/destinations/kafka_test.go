package destinations

import (
	"bufio"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
)

func kafkaOutput(broker string) keys { return keys{"name": "kafka", "brokers": broker, "topics": tag} }

// A broker is librdkafka's mock cluster, inside a kcat that prints what arrives.
type broker struct {
	tally
	address string
	process *os.Process
}

var brokerAddress = regexp.MustCompile(`replaced with (127\.0\.0\.1:\d+)`)

func newBroker(t *testing.T) *broker {
	program, err := exec.LookPath("kcat")
	if err != nil {
		t.Skip("SKIPPED: kcat is not installed")
	}
	// The mock cluster takes the place of the broker that kcat must be given.
	cmd := exec.CommandContext(t.Context(), program, "-C", "-u", "-t", tag, "-o", "beginning", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it ends by a kill

	b, lines := &broker{process: cmd.Process}, bufio.NewScanner(output)
	for b.address == "" {
		if !lines.Scan() {
			t.Fatal("kcat did not start a mock cluster")
		}
		if match := brokerAddress.FindStringSubmatch(lines.Text()); match != nil {
			b.address = match[1]
		}
	}
	go func() {
		for lines.Scan() {
			b.add(lines.Bytes())
		}
	}()
	return b
}

// The advice carries kafka through an outage while Fluent Bit runs. Nothing does through a kill.
func TestAdviceForKafka(t *testing.T) {
	b := newBroker(t)
	r := newRig(t, kafkaOutput(b.address))
	r.output["rdkafka.message.timeout.ms"] = 2000 // stands in for the default, 5 minutes, until the advice replaces it
	r.followAdvice()
	p := r.start()
	r.awaitAll(p, &b.tally)
	must(t, b.process.Signal(syscall.SIGSTOP))
	r.ledger.Add(more)
	r.awaitIdle(p, 16)
	must(t, b.process.Signal(syscall.SIGCONT))
	r.awaitAll(p, &b.tally)
}
