// Package bodies_test tests how sources read bodies, from the outside.
package bodies_test

import (
	"archive/zip"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"http_loader/test/harness"
	"http_loader/test/rig"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	first  = `{"id":9007199254740993,"who":"Zoë"}`
	second = `{"id":2,"who":"b"}`
	array  = "[" + first + "," + second + "]"
	lines  = first + "\n" + second + "\n"
)

// paged asks for the next page only after a good one.
var paged = rig.Keys{"url": "http://api.test/?n={{.Index}}", "records": ".", "pull_interval": "1m"}

// A Builder takes any write, so neither of these can fail.

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zipped(files ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i, text := range files {
		w, _ := archive.Create(string(rune('a' + i)))
		_, _ = io.WriteString(w, text)
	}
	_ = archive.Close()
	return packed.String()
}

func ok(body string, header ...string) http.Handler { return rig.Reply(http.StatusOK, body, header...) }

var noContent = rig.Reply(http.StatusNoContent, "")

func TestEveryPackingGivesTheSameRecords(t *testing.T) {
	for name, c := range map[string]struct {
		reply http.Handler
		keys  rig.Keys
	}{
		"array":            {rig.JSON(array), nil},
		"NDJSON":           {ok(lines, "Content-Type", "application/x-ndjson"), nil},
		"NDJSON as JSON":   {rig.JSON(lines), nil},
		"Content-Encoding": {ok(gzipped(array), "Content-Encoding", "gzip"), rig.Keys{"compression": "gzip"}},
		"Accept-Encoding":  {ok(gzipped(array), "Content-Encoding", "gzip"), rig.Keys{"header": "Accept-Encoding: gzip"}},
		"download":         {ok(gzipped(lines), "Content-Disposition", `attachment; filename="a.json.gz"`), nil},
		"encoded download": {ok(gzipped(gzipped(lines)), "Content-Encoding", "gzip"), nil},
		"zip":              {ok(zipped(first, "["+second+"]"), "Content-Type", "application/zip"), nil},
		"declared charset": {ok(strings.ReplaceAll(array, "ë", "\xeb"), "Content-Type", "application/json; charset=latin1"), nil},
		"the key charset":  {rig.JSON(strings.ReplaceAll(array, "ë", "\xeb")), rig.Keys{"charset": "windows-1252"}},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				r.Serve("api.test", rig.Script(noContent, c.reply, noContent))
				s := r.Start(paged.With(c.keys))
				r.Sleep(5 * time.Minute)
				r.Equal(s.Sink.Lines(), []string{first, second})
				r.Equal(append(r.Logs("WARN"), r.Logs("ERROR")...), []string{})
			})
		})
	}
}

func TestABadBodyGivesNothingAndHoldsThePosition(t *testing.T) {
	packed := gzipped(lines)
	for want, c := range map[string]struct {
		reply http.Handler
		keys  rig.Keys
	}{
		"cut off after 37 bytes":        {rig.CutOff(first + "\n"), nil},
		"cut off at line 2, column 6":   {ok(first + "\n" + second[:5]), nil},
		"gzip data is damaged":          {ok(packed[:len(packed)-4]), nil},
		`"b" in the zip`:                {ok(zipped(first, "[")), nil},
		"binary data":                   {ok("\xfd7zXZ\x00\x00\x04"), nil},
		"cannot be read: it is binary":  {ok("BZh91AY&SY\x01"), rig.Keys{"records": ""}},
		"HTML page":                     {ok("<!doctype html><p>Sign in"), nil},
		"not JSON":                      {ok("upstream failed\ntry later"), rig.Keys{"id_path": ".id"}},
		"line 3: it has 1 values":       {ok("a,b\n1,2\n1", "Content-Type", "text/csv"), nil},
		"larger than max_response_size": {ok(gzipped(strings.Repeat(lines, 1e5))), rig.Keys{"max_response_size": "1M"}},
	} {
		t.Run(want, func(t *testing.T) {
			rig.Run(t, func(r *rig.Rig) {
				mended := time.Now().Add(time.Hour)
				r.Serve("api.test", http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
					switch {
					case req.FormValue("n") != "0":
						noContent(w, req)
					case time.Now().Before(mended):
						c.reply.ServeHTTP(w, req)
					default:
						rig.JSON(first)(w, req)
					}
				}))
				s := r.Start(paged.With(c.keys))
				r.Sleep(2 * time.Hour)
				r.WantLog(want)
				r.Equal(s.Sink.Lines(), []string{first})
			})
		})
	}
}

func TestAnUndeclaredCharsetIsPointedOut(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve("api.test", ok("id,who\n1,Zo\xeb\n", "Content-Type", "text/csv"))
		s := r.Source(paged)
		r.Must(s.RunOnce())
		r.Equal(s.Sink.Field("who"), []string{"Zo\ufffd"})
		r.WantLog("WARN", "set charset")
	})
}
