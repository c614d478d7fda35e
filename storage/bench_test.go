package storage

import (
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"http_loader/test/servers"
)

const pageIDs = 1000

// procValue returns the number that follows a label in a file of /proc.
func procValue(b *testing.B, path, label string) (value float64) {
	content, err := os.ReadFile(path)
	must(b, err)
	_, rest, _ := strings.Cut(string(content), label)
	_, err = fmt.Sscan(rest, &value)
	must(b, err)
	return value
}

// anonymousMiB returns the memory that the kernel cannot take back.
func anonymousMiB(b *testing.B) float64 { return procValue(b, "/proc/self/status", "RssAnon:") / 1024 }

// A pager keeps a store at a steady size: each page looks up and adds new ids, and forgets as many.
type pager struct {
	store       Store
	next, pages int
}

func (p *pager) fill(b *testing.B) {
	for p.next < p.pages {
		var seen []Sighting
		for range 20 {
			seen = append(seen, sighted(p.next*pageIDs, pageIDs, uint32(p.next+1))...)
			p.next++
		}
		commit(b, p.store, "filling", seen...)
	}
}

func processCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// turn returns how long the store took over one page, by the clock and in this process's CPU time.
func (p *pager) turn(b *testing.B) (elapsed, cpu time.Duration) {
	seen := sighted(p.next*pageIDs, pageIDs, uint32(p.next+1))
	ids := idsOf(seen)
	p.next++
	start, used := time.Now(), processCPU(b)
	_, err := p.store.Seen(b.Context(), ids)
	must(b, err)
	_, err = p.store.Commit(b.Context(), Change{State: stateAt("paging"), Seen: seen, ForgetBefore: uint32(p.next - p.pages + 1)})
	must(b, err)
	return time.Since(start), processCPU(b) - used
}

func (p *pager) report(b *testing.B, pages int) {
	times := make([]time.Duration, pages)
	var total time.Duration
	for i := range times {
		elapsed, cpu := p.turn(b)
		times[i], total = elapsed, total+cpu
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[pages/2].Microseconds()), "median-µs/page")
	b.ReportMetric(float64(total.Microseconds())/float64(pages), "cpu-µs/page")
}

func eachSize(b *testing.B, sizes []int, run func(b *testing.B, pages int)) {
	for i, size := range sizes {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			if i == len(sizes)-1 {
				needLong(b)
			}
			run(b, size/pageIDs)
		})
	}
}

// The benchmarks each do a fixed amount of work: run them with -benchtime 1x.
func BenchmarkFilePage(b *testing.B) {
	eachSize(b, []int{100_000, 1_000_000, 10_000_000}, func(b *testing.B, pages int) {
		f := openFile(b, statePath(b))
		p := pager{store: f, pages: pages}
		p.fill(b)
		must(b, f.Close())

		start := time.Now()
		f = openFile(b, f.path)
		p.store = f
		p.turn(b)
		b.ReportMetric(float64(time.Since(start).Milliseconds()), "open-ms")
		p.report(b, 2000)
		b.ReportMetric(anonymousMiB(b), "RssAnon-MiB")
		b.ReportMetric(float64(fileSize(b, f.path))/(1<<20), "file-MiB")
		b.ReportMetric(float64(len(f.seen.index.mapped))/(1<<20), "index-MiB")
	})
}

func BenchmarkIdleFiles(b *testing.B) {
	const stores = 200
	debug.FreeOSMemory()
	dir, anonymous, mapped := Dir{Path: b.TempDir()}, anonymousMiB(b), procValue(b, "/proc/self/status", "VmSize:")
	for _, source := range numbered(stores) {
		f := openFile(b, dir.File(source))
		for range 5 {
			commit(b, f, strings.Repeat("x", 500))
		}
	}
	debug.FreeOSMemory()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((anonymousMiB(b)-anonymous)*1024/stores, "RssAnon-KiB/store")
	b.ReportMetric((procValue(b, "/proc/self/status", "VmSize:")-mapped)/stores, "mapped-KiB/store")
	b.ReportMetric(float64(fileSize(b, dir.File("source-0")))/1024, "file-KiB/store")
}

func BenchmarkServerPage(b *testing.B) {
	for name, start := range databases {
		b.Run(name, func(b *testing.B) {
			eachSize(b, []int{100_000, 1_000_000}, func(b *testing.B, pages int) {
				db := start(b)
				p := pager{store: acquire(b, connect(b, db.URL), "source", "node", time.Minute), pages: pages}
				p.fill(b)
				b.ReportMetric(serverBytes(b, db)/float64(pages*pageIDs), "bytes/id")
				p.report(b, 300)
			})
		})
	}
}

func serverBytes(b *testing.B, db *servers.Database) float64 {
	query := []string{"SELECT pg_total_relation_size('http_loader_seen')"}
	if strings.HasPrefix(db.URL, "redis") {
		query = []string{"MEMORY", "USAGE", seenKey("source"), "SAMPLES", "0"}
	}
	size, err := strconv.ParseFloat(db.Do(query...), 64)
	must(b, err)
	return size
}

// cpuSeconds returns the time that a server's processes have spent running, by their main threads.
func cpuSeconds(b *testing.B, pid string) float64 {
	total := procValue(b, "/proc/"+pid+"/schedstat", "") / 1e9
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
	for name, start := range databases {
		b.Run(name, func(b *testing.B) {
			db, sources := start(b), numbered(1000)
			c, pid := connect(b, db.URL), strconv.Itoa(db.PID())
			var leases []Lease
			for _, source := range sources {
				leases = append(leases, acquire(b, c, source, "node", 3*every))
				commit(b, leases[len(leases)-1], strings.Repeat("x", 500))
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
