package remote

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"

	"http_loader/test/servers"
)

func BenchmarkServerPage(b *testing.B) {
	for name, start := range storetest.Databases {
		b.Run(name, func(b *testing.B) {
			storetest.EachSize(b, []int{100_000, 1_000_000}, func(b *testing.B, pages int) {
				db := start(b)
				p := storetest.Pager{Store: acquire(b, connect(b, db.URL), "source", "node", time.Minute), Pages: pages}
				p.Fill(b)
				b.ReportMetric(serverBytes(b, db)/float64(pages*storetest.PageIDs), "bytes/id")
				p.Report(b, 300)
			})
		})
	}
}

func serverBytes(b *testing.B, db *servers.Database) float64 {
	query := []string{"SELECT pg_total_relation_size('http_loader_seen')"}
	if strings.HasPrefix(db.URL, "redis") {
		query = []string{"MEMORY", "USAGE", "http_loader:seen:source", "SAMPLES", "0"}
	}
	size, err := strconv.ParseFloat(db.Do(query...), 64)
	must(b, err)
	return size
}

// cpuSeconds returns the time that a server's processes have spent running, by their main threads.
func cpuSeconds(b *testing.B, pid string) float64 {
	total := storetest.ProcValue(b, "/proc/"+pid+"/schedstat", "") / 1e9
	children, err := os.ReadFile("/proc/" + pid + "/task/" + pid + "/children")
	must(b, err)
	for child := range strings.FieldsSeq(string(children)) {
		total += cpuSeconds(b, child)
	}
	return total
}

// BenchmarkIdleLeases renews 1,000 leases every five seconds, evenly spaced, with a heartbeat each round.
func BenchmarkIdleLeases(b *testing.B) {
	const every, rounds = 5 * time.Second, 2
	for name, start := range storetest.Databases {
		b.Run(name, func(b *testing.B) {
			db, sources := start(b), numbered(1000)
			c, pid := connect(b, db.URL), strconv.Itoa(db.PID())
			var leases []storage.Lease
			for _, source := range sources {
				leases = append(leases, acquire(b, c, source, "node", 3*every))
				storetest.Commit(b, leases[len(leases)-1], strings.Repeat("x", 500))
			}
			tick := time.NewTicker(every / time.Duration(len(leases)))
			defer tick.Stop()
			began, cpu := time.Now(), cpuSeconds(b, pid)
			for range rounds {
				_, err := c.Announce(b.Context(), "node", sources, 3*every)
				must(b, err)
				for _, l := range leases {
					<-tick.C
					must(b, l.Renew(b.Context()))
				}
			}
			seconds := time.Since(began).Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(rounds*len(leases))/seconds, "renewals/s")
			b.ReportMetric(100*(cpuSeconds(b, pid)-cpu)/seconds, "server-%core")
		})
	}
}
