package storetest

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"http_loader/storage"
)

// PageIDs is how many ids a page has.
const PageIDs = 1000

// ProcValue returns the number that follows a label in a file of /proc.
func ProcValue(b *testing.B, path, label string) (value float64) {
	content, err := os.ReadFile(path)
	must(b, err)
	_, rest, _ := strings.Cut(string(content), label)
	_, err = fmt.Sscan(rest, &value)
	must(b, err)
	return value
}

// A Pager keeps a store at a steady size: each page looks up and adds new ids, and forgets as many.
type Pager struct {
	Store storage.Store
	Pages int
	next  int
}

// Fill brings the store to its size.
func (p *Pager) Fill(b *testing.B) {
	for p.next < p.Pages {
		var seen []storage.Sighting
		for range 20 {
			seen = append(seen, Sighted(p.next*PageIDs, PageIDs, uint32(p.next+1))...)
			p.next++
		}
		Commit(b, p.Store, "filling", seen...)
	}
}

func processCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Turn returns how long the store took over one page, by the clock and in this process's CPU time.
func (p *Pager) Turn(b *testing.B) (elapsed, cpu time.Duration) {
	seen := Sighted(p.next*PageIDs, PageIDs, uint32(p.next+1))
	ids := IDsOf(seen)
	p.next++
	start, used := time.Now(), processCPU(b)
	_, err := p.Store.Seen(b.Context(), ids)
	must(b, err)
	_, err = p.Store.Commit(b.Context(), storage.Change{State: StateAt("paging"), Seen: seen, ForgetBefore: uint32(p.next - p.Pages + 1)})
	must(b, err)
	return time.Since(start), processCPU(b) - used
}

// Report times so many pages.
func (p *Pager) Report(b *testing.B, pages int) {
	times := make([]time.Duration, pages)
	var total time.Duration
	for i := range times {
		elapsed, cpu := p.Turn(b)
		times[i], total = elapsed, total+cpu
	}
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(times[pages/2].Microseconds()), "median-µs/page")
	b.ReportMetric(float64(total.Microseconds())/float64(pages), "cpu-µs/page")
}

// EachSize runs a benchmark for each number of ids. The last takes minutes.
func EachSize(b *testing.B, sizes []int, run func(b *testing.B, pages int)) {
	for i, size := range sizes {
		b.Run(strconv.Itoa(size), func(b *testing.B) {
			if i == len(sizes)-1 {
				NeedLong(b)
			}
			run(b, size/PageIDs)
		})
	}
}
