//go:build linux

package main

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"
)

func testFeed(t *testing.T) *feed {
	t.Helper()
	f, err := serveFeed(250, 100)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.close)
	return f
}

func TestFeed(t *testing.T) {
	f := testFeed(t)
	ids, pages := map[string]bool{}, 0
	for url := f.url + "0"; url != ""; pages++ {
		response, err := http.Get(url)
		if err != nil {
			t.Fatal(err)
		}
		var page struct {
			Items []struct{ ID string }
			Next  string
		}
		err = json.NewDecoder(response.Body).Decode(&page)
		response.Body.Close()
		if err != nil {
			t.Fatal(err)
		}
		for _, item := range page.Items {
			ids[item.ID] = true
		}
		url = page.Next
	}
	if size := f.bytes() / 250; len(ids) != 250 || pages != 3 || size < 1150 || size > 1250 {
		t.Errorf("got %d events of %d bytes in %d pages, want 250 of about 1200 in 3", len(ids), size, pages)
	}
}

// lossy claims one record too few.
type lossy struct{}

func (lossy) program() string { return "true" }

func (lossy) run(_ context.Context, t trial) (delivery, error) {
	return delivery{records: t.feed.events - 1}, nil
}

func TestAWrongCountFails(t *testing.T) {
	_, err := measure(t.Context(), row{contender: lossy{}}, testFeed(t), time.Minute)
	if want := "delivered 249 records, want 250"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestParseMetrics(t *testing.T) {
	got, err := parseMetrics(`2030-01-02T03:04:09.000000000Z fluentbit_input_records_total{name="http_loader.0"} = 300001
2030-01-02T03:04:05.250000000Z fluentbit_output_proc_records_total{name="null.0"} = 300000
`)
	if want := (delivery{300000, time.Date(2030, 1, 2, 3, 4, 5, 250e6, time.UTC)}); err != nil || got != want {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestReport(t *testing.T) {
	var out strings.Builder
	err := report(&out, []row{{name: "a", baseline: "b"}, {name: "b", baseline: "absent"}}, map[string][]sample{
		"a": {{9, 1, 50}, {1, 2, 60}, {2, 3, 10}},
		"b": {{7, 20, 200}, {9, 20, 200}},
	}, 1000)
	want := `row  events  seconds  events/s  CPU s  peak MB  against  speed  CPU    memory
a    1000    2.00     500       2.00   50       b        4.00x  0.10x  0.25x
b    1000    8.00     125       20.00  200      absent   -      -      -
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s\nwant\n%s", err, &out, want)
	}
}
