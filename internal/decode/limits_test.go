package decode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLimitsOfNestingAndSize(t *testing.T) {
	nested := func(open, end string, depth int) string {
		return strings.Repeat(open, depth) + strings.Repeat(end, depth)
	}
	wantRecords(t, reply{body: nested("[", "]", maxDepth)}, `{"value":`+nested("[", "]", maxDepth-1)+"}")
	huge := strings.Repeat("x", MaxValue+1)
	for _, c := range []struct {
		reply
		want string
	}{
		{reply{body: strings.Repeat(`{"a":`, 1e6)}, "cut off"},
		{reply{body: `["` + strings.Repeat("\t\",\"", maxFlaws+1) + `"]`}, "more than 1000000 places"},
		{reply{body: gzipped(gzipped(gzipped(gzipped("[]"))))}, "packed more than 3 times"},
		{reply{body: "PK\x03\x04" + strings.Repeat("PK\x01\x02", maxZipFiles+1)}, "more than 65535 files"},
		{reply{body: `["` + huge + `"]`}, "64 MiB"},
		{reply{body: "a,b\n1," + huge, format: CSV}, "64 MiB"},
		{reply{body: huge, format: Text}, "64 MiB"},
		{reply{body: "<a>" + huge + huge[:stride] + "</a>"}, "64 MiB"},
		{reply{body: "[" + strings.Repeat("{},", 2e6) + "{}]", records: "reverse"}, "64 MiB"},
	} {
		wantRefused(t, c.reply, c.want)
	}
}

func TestBombsAreRefusedInBoundedMemory(t *testing.T) {
	const limit = 40 << 20
	megabyte := strings.Repeat(" ", 1<<20)
	terabyte := gzipped(strings.Repeat(gzipped(strings.Repeat(zstded(megabyte), 1000)), 1000))
	var small []string
	for i := range 50 {
		small = append(small, fmt.Sprint(i), megabyte)
	}
	for name, body := range map[string]string{
		"gzip": strings.Repeat(gzipped(megabyte), 5000), "zstd": strings.Repeat(zstded(megabyte), 5000),
		"zip": zipped("a", strings.Repeat(megabyte, 41)), "zip of many": zipped(small...), "nested": terabyte,
	} {
		r := newReader("")
		r.MaxSize = limit
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := lines(t, r, "", body)
		runtime.ReadMemStats(&after)
		// Growing a buffer allocates a few times its size, and a race build reuses few.
		if taken := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrTooLarge) || taken > 3*limit {
			t.Errorf("%s: got %v after allocating %d MiB", name, err, taken>>20)
		}
	}
}

func TestSizeLimitIsExact(t *testing.T) {
	body := "[1," + strings.Repeat(" ", 995) + "2]"
	for _, body := range []string{body, gzipped(body), zstded(body), zipped("a", body)} {
		for limit, refused := range map[int64]bool{999: true, 1000: false} {
			r := newReader("")
			r.MaxSize = limit
			_, err := lines(t, r, "", body)
			equal(t, errors.Is(err, ErrTooLarge), refused)
		}
	}
}

func TestLargeBodiesPassThroughFiles(t *testing.T) {
	const events = 125_000
	for format := range samples {
		c := many(format, events)
		r := newReader(c.records)
		r.Dir, r.Identify = t.TempDir(), true
		page, err := r.Read(t.Context(), strings.NewReader(c.body), origin(""))
		must(err)
		equal(t, len(c.body) > inMemory && page.Records.overflow.file != nil, true)
		for i := 0; i < events; i += 2 {
			page.Records.Drop(i)
		}
		n := 1
		for line := range bytes.Lines(encoded(page.Records)) {
			if !bytes.Contains(line, fmt.Appendf(nil, `:"%d`, n)) {
				t.Fatalf("%s: got %s for the event %d", format, line, n)
			}
			n += 2
		}
		left, _ := os.ReadDir(r.Dir)
		equal(t, []int{n, len(left)}, []int{events + 1, 0})
	}
}

func TestFaultsThatAreNotTheBodys(t *testing.T) {
	large, r := many(NDJSON, 125_000).body, newReader("")
	_, err := r.Read(t.Context(), io.MultiReader(strings.NewReader("a\nb\n"), iotest.ErrReader(io.ErrUnexpectedEOF)), origin(""))
	equal(t, err.Error(), "the body is cut off after 4 bytes: unexpected EOF")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.Read(ctx, strings.NewReader(large), origin(""))
	equal(t, errors.Is(err, context.Canceled), true)

	r.Dir = "/dev/null/no-directory"
	for _, body := range []string{large, gzipped(large)} {
		wanted := "cannot spool a large body"
		if _, err := lines(t, r, "", body); err == nil || !strings.HasPrefix(err.Error(), wanted) {
			t.Errorf("got %v, want %q", err, wanted)
		}
	}
}
