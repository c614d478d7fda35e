//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

const loopback = "127.0.0.1"

// fluentBit is the plugin in Fluent Bit, with the null output.
//
// The count and the time both come from the output's counter of records. Fluent Bit publishes its
// metrics only once a second, but each carries the instant of its last change, so the time is
// exact and no output has to walk the records to count them. With exit_on_stop, Fluent Bit could
// be gone before it had published the final count, so it is stopped from here.
type fluentBit struct{ keys keys }

func (fluentBit) program() string { return cmp.Or(os.Getenv("FLUENT_BIT"), "fluent-bit") }

func (f fluentBit) run(ctx context.Context, t trial) (delivery, error) {
	plugin, err := filepath.Abs("http_loader.so")
	if err != nil {
		return delivery{}, err
	}
	port, err := freePort()
	if err != nil {
		return delivery{}, err
	}
	config := keys{
		"service": keys{"flush": 0.2, "http_server": "on", "http_listen": loopback, "http_port": port},
		"pipeline": keys{
			"inputs":  []keys{loaderInput(t, f.keys)},
			"outputs": []keys{{"name": "null", "match": "*"}},
		},
	}
	if err := t.start(config, "-e", plugin, "-c", t.configPath()); err != nil {
		return delivery{}, err
	}
	return watch(ctx, t, "http://"+net.JoinHostPort(loopback, port)+"/api/v2/metrics")
}

// watch follows the metrics until the process ends, which it asks for when every record is out.
// Reading on until then shows up any record that comes twice.
func watch(ctx context.Context, t trial, url string) (delivery, error) {
	ended := make(chan error, 1)
	go func() { ended <- t.cmd.Wait() }()
	var latest delivery
	for stopping := false; ; {
		select {
		case err := <-ended:
			return latest, err
		case <-time.After(250 * time.Millisecond):
		}
		// The endpoint is not there at first nor at last; if it never is, the run times out.
		if d, err := scrape(ctx, url); err == nil {
			latest = d
		}
		if !stopping && latest.records >= t.feed.events {
			stopping = t.cmd.Process.Signal(syscall.SIGTERM) == nil
		}
	}
}

func scrape(ctx context.Context, url string) (delivery, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return delivery{}, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return delivery{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return delivery{}, err
	}
	return parseMetrics(string(text))
}

var outputRecords = regexp.MustCompile(`(?m)^(\S+) fluentbit_output_proc_records_total\{name="null\.0"\} = (\d+)$`)

func parseMetrics(text string) (delivery, error) {
	match := outputRecords.FindStringSubmatch(text)
	if match == nil {
		return delivery{}, errors.New("the output's count is not among the metrics")
	}
	last, timeErr := time.Parse(time.RFC3339, match[1])
	records, countErr := strconv.Atoi(match[2])
	return delivery{records, last}, errors.Join(timeErr, countErr)
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", loopback+":0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	_, port, err := net.SplitHostPort(listener.Addr().String())
	return port, err
}
