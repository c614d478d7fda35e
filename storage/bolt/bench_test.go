package bolt

import (
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"
)

// anonymousMiB returns the memory that the kernel cannot take back.
func anonymousMiB(b *testing.B) float64 {
	return storetest.ProcValue(b, "/proc/self/status", "RssAnon:") / 1024
}

// The benchmarks each do a fixed amount of work: run them with -benchtime 1x.
func BenchmarkFilePage(b *testing.B) {
	storetest.EachSize(b, []int{100_000, 1_000_000, 10_000_000}, func(b *testing.B, pages int) {
		f := openFile(b, statePath(b))
		p := storetest.Pager{Store: f, Pages: pages}
		p.Fill(b)
		must(b, f.Close())

		start := time.Now()
		f = openFile(b, f.path)
		p.Store = f
		p.Turn(b)
		b.ReportMetric(float64(time.Since(start).Milliseconds()), "open-ms")
		p.Report(b, 2000)
		b.ReportMetric(anonymousMiB(b), "RssAnon-MiB")
		b.ReportMetric(float64(fileSize(b, f.path))/(1<<20), "file-MiB")
		b.ReportMetric(float64(len(f.seen.index.mapped))/(1<<20), "index-MiB")
	})
}

func BenchmarkIdleFiles(b *testing.B) {
	const stores = 200
	debug.FreeOSMemory()
	dir, anonymous, mapped := storage.Dir{Path: b.TempDir()}, anonymousMiB(b), storetest.ProcValue(b, "/proc/self/status", "VmSize:")
	for i := range stores {
		f := openFile(b, Path(dir, "source-"+strconv.Itoa(i)))
		for range 5 {
			storetest.Commit(b, f, strings.Repeat("x", 500))
		}
	}
	debug.FreeOSMemory()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((anonymousMiB(b)-anonymous)*1024/stores, "RssAnon-KiB/store")
	b.ReportMetric((storetest.ProcValue(b, "/proc/self/status", "VmSize:")-mapped)/stores, "mapped-KiB/store")
	b.ReportMetric(float64(fileSize(b, Path(dir, "source-0")))/1024, "file-KiB/store")
}
