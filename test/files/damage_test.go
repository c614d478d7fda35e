package files_test

import (
	"archive/tar"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"http_loader/test/rig"
)

func nuls(count int) string { return strings.Repeat("\x00", count) }

func TestNULsFromACrashHideNoLine(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"a.log":    {"one\ntwo\n", "three\n", []string{`{"log":"one"}`, `{"log":"two"}`, `{"log":"three"}`}},
		"torn.log": {"on", "two\n", []string{`{"log":"on"}`, `{"log":"two"}`}},
		"cr.log":   {"one\rtwo\r", "three\r", []string{`{"log":"one"}`, `{"log":"two"}`, `{"log":"three"}`}},
		"json.log": {"{\"n\":1}\n{\"n\":", "{\"n\":3}\n", []string{`{"n":1}`, `{"log":"{\"n\":"}`, `{"n":3}`}},
		"a.csv":    {"n,m\n1,2\n", "3,4\n", []string{`{"n":"1","m":"2"}`, `{"n":"3","m":"4"}`}},
	} {
		for _, count := range []int{7, 4096, 3 << 20} {
			for way, save := range map[string]func(string) string{"plain": strings.Clone, "gzip": gzipped} {
				t.Run(name+" "+way+" "+strconv.Itoa(count), func(t *testing.T) {
					inDir(t, everything, func(d *dir) {
						d.write(name, save(c.before+nuls(count)+c.after))
						d.start()
						d.Restart()
						d.want(c.want...)
						d.Equal([]int{len(d.Logs("WARN")), len(d.Logs("ERROR"))}, []int{1, 0})
					})
				})
			}
		}
	}
}

func TestNULsAtTheEndMayStillBecomeLines(t *testing.T) {
	eachSize(t, everything, func(d *dir, l *log) {
		first, second, third := l.next(3), l.next(2), l.next(1)
		d.write("app.log", first+nuls(2<<20))
		d.start()
		d.Sleep(2 * time.Minute)
		file, err := os.OpenFile(d.path("app.log"), os.O_WRONLY, 0)
		d.Must(err)
		_, err = file.WriteAt([]byte(second), int64(len(first)))
		d.Must(err)
		d.Must(file.Close())
		d.add("app.log", "")
		d.poll()
		d.add("app.log", third)
		d.poll()
		d.wantText(first + second + third)
		d.WantLog("WARN", "app.log, line 6", "NUL")
	})
}

func TestBinaryDataWithRunsOfNULsIsNoLog(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		var archive strings.Builder
		w := tar.NewWriter(&archive)
		d.Must(w.WriteHeader(&tar.Header{Name: "a.log", Size: 4}))
		_, err := w.Write([]byte("one\n"))
		d.Must(err)
		d.Must(w.Close())
		d.write("a.tar", archive.String())
		d.start()
		d.poll()
		d.want()
		d.wantLetters("a.tar")
	})
}

func TestALineOverTheLimitComesInParts(t *testing.T) {
	line := "x" + strings.Repeat("0123456€", 65<<20/10)
	for name, c := range map[string]struct {
		keys        rig.Keys
		save        func(string) string
		first, last string
	}{
		"gzip":       {rig.Keys{"multiline": `^\w`}, gzipped, "one", "two"},
		"unfinished": {nil, nil, `{"log":"one"}`, `{"log":"two"}`},
	} {
		t.Run(name, func(t *testing.T) {
			inDir(t, everything.With(c.keys).With(rig.Keys{"id_path": ".id"}), func(d *dir) {
				if c.save != nil {
					d.write("a.log", c.save(c.first+"\n"+line+"\n"+c.last+"\n"))
				} else {
					d.write("a.log", c.first+"\n"+line)
					d.start()
					d.Stop()
					d.add("a.log", "\n"+c.last+"\n")
				}
				d.start()
				d.poll()
				got := d.Sink.Field("log")
				parts := got[1 : len(got)-1]
				d.Equal([]any{got[0], strings.Join(parts, "") == line, utf8.ValidString(parts[0]), got[len(got)-1]}, []any{"one", true, true, "two"})
				d.Equal([]int{len(d.Logs("a.log, line 2: the event is over the limit")), len(d.Logs("ERROR")), len(d.Letters())}, []int{1, 0, 0})
			})
		})
	}
}

func TestAFirstLineOfJSONOverTheLimit(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		line := `{"text":"` + strings.Repeat("x", 65<<20) + `"}`
		d.write("a.json", line+"\n{\"n\":1}\n")
		d.start()
		d.poll()
		d.Equal([]any{strings.Join(d.Sink.Field("log"), "") == line, strings.Join(d.Sink.Field("n"), "")}, []any{true, "1"})
	})
}

func TestOneBadEventAmongGoodOnes(t *testing.T) {
	for name, bad := range map[string]string{
		"NaN": `{"id":2,"n":NaN}`, "a raw tab": "{\"id\":2,\"s\":\"a\tb\"}", "cut off": `{"id":2,"s":"a`,
		"too deep": `{"id":2,"n":` + strings.Repeat("[", 1001) + strings.Repeat("]", 1001) + "}",
	} {
		t.Run(name, func(t *testing.T) {
			inDir(t, everything.With(rig.Keys{"id_path": ".id"}), func(d *dir) {
				d.write("a.ndjson", "{\"id\":1}\n"+bad+"\n{\"id\":3}\n")
				d.start()
				d.add("a.ndjson", bad+"\n{\"id\":3}\n{\"id\":4}\n")
				d.poll()
				want := [][]string{{"1", "", "3", "4"}, {"", bad, "", ""}}
				if name == "cut off" { // its id cannot be had
					want = [][]string{{"1", "", "3", "", "4"}, {"", bad, "", bad, ""}}
				}
				d.Equal([][]string{d.Sink.Field("id"), d.Sink.Field("log")}, want)
			})
		})
	}
}
