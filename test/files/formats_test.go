package files_test

import (
	"archive/zip"
	"cmp"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"http_loader/test/rig"
)

func utf16(text string) string {
	text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text) // it can write any text
	return text
}

func zipped(name, text string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	w, _ := archive.Create(name) // a Builder takes any write
	_, _ = io.WriteString(w, text)
	_ = archive.Close()
	return packed.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct{ text, records string }{
		"a.ndjson":  {"{\"id\":\"1\",\"who\":\"Zoë\"}\n{\"id\":\"2\",\"who\":\"a\\nb\"}\n", ""},
		"a.log":     {"{\"id\":\"1\",\"who\":\"Zoë\"}\n{\"id\":\"2\",\"who\":\"a\\nb\"}\n", ".[] | select(.id)"},
		"a.json":    {"[\n{\"id\":\"1\",\"who\":\"Zoë\"},\n{\"id\":\"2\",\"who\":\"a\\nb\"}\n]\n", ""},
		"b.json":    {"{\"Records\":[{\"id\":\"1\",\"who\":\"Zoë\"},{\"id\":\"2\",\"who\":\"a\\nb\"}]}\n", ".Records"},
		"pretty":    {"{\n\"id\":\"1\",\"who\":\"Zoë\"\n}\n{\n\"id\":\"2\",\"who\":\"a\\nb\"\n}\n", ""},
		"a.csv":     {"id,who\n1,Zoë\n2,\"a\nb\"\n", ""},
		"A 1.CSV.1": {"Export;\n;\nid;who\n1;Zoë\n;\n2;\"a\nb\"\n", ""},
		"export":    {"id\twho\n1\tZoë\n2\t\"a\nb\"\n", ""},
		"a.xml":     {"<l>\n<e><id>1</id><who>Zoë</who></e>\n<e><id>2</id><who>a\nb</who></e>\n</l>\n", ".l.e"},
	} {
		for way, save := range map[string]func(string) string{
			"as it is": strings.Clone, "no last newline": strings.TrimSpace, "CR": strings.NewReplacer("\n", "\r").Replace,
			"Notepad":    func(s string) string { return "\ufeff" + crlf(s) },
			"PowerShell": func(s string) string { return utf16(crlf(s)) },
			"gzip":       gzipped, "zstd": zstded, "UTF-16 in gzip": func(s string) string { return gzipped(utf16(s)) },
			"zip": func(s string) string { return zipped(name, s) },
		} {
			t.Run(name+" "+way, func(t *testing.T) {
				inDir(t, everything.With(rig.Keys{"records": c.records}), func(d *dir) {
					d.write(name, save(c.text))
					d.start()
					d.Sleep(2 * time.Minute)
					d.Restart()
					who := "a\nb"
					if strings.Contains(c.text, `"`+who+`"`) { // a line end in quotes stays as it was saved
						who = cmp.Or(map[string]string{"CR": "a\rb", "Notepad": "a\r\nb", "PowerShell": "a\r\nb"}[way], who)
					}
					d.Equal([][]string{d.Sink.Field("id"), d.Sink.Field("who")}, [][]string{{"1", "2"}, {"Zoë", who}})
					d.Equal(append(d.Logs("WARN"), d.Logs("ERROR")...), []string{})
				})
			})
		}
	}
}

func TestAFileThatGrowsAByteAtATime(t *testing.T) {
	const table = "\ufeffid,who\r\n1,\"a\nb\"\r\n2,é\r\n"
	for name, text := range map[string]string{
		"a.csv": table, "wide.csv": utf16(table[3:]), "a.csv.gz": gzipped(table),
		"a.log":  `{"id":"1","who":"a\nb"}` + "\n" + `{"id":"2","who":"é"}` + "\n",
		"a.json": `{"id":"1","who":"a\nb"}` + "\n" + `{"id":"2","who":"é"}` + "\n",
		"array":  "[\n" + `{"id":"1","who":"a\nb"},` + "\n" + `{"id":"2","who":"é"}` + "\n]\n",
	} {
		t.Run(name, func(t *testing.T) {
			inDir(t, everything, func(d *dir) {
				d.start()
				for i := range len(text) {
					d.add(name, text[i:i+1])
					d.Sleep(interval)
				}
				d.want(`{"id":"1","who":"a\nb"}`, `{"id":"2","who":"é"}`)
			})
		})
	}
}

func TestAHalfWrittenLineWaits(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("app.log", "one\ntw")
		d.start()
		d.Sleep(50 * time.Second)
		d.add("app.log", "o\nthr")
		d.Sleep(50 * time.Second)
		d.wantText("one\ntwo")
		d.Sleep(30 * time.Second)
		d.wantText("thr")
		d.Restart()
		d.add("app.log", "ee\nfour")
		d.Sleep(2 * time.Minute)
		d.wantText("three\nfour")
		d.add("app.log", "\nfive\n")
		d.poll()
		d.wantText("five")
	})
}

func TestMultiline(t *testing.T) {
	inDir(t, everything.With(rig.Keys{"multiline": `^\d{4} `, "multiline_max_lines": "3"}), func(d *dir) {
		d.write("app.log", "  stray\r\n2026 a\r\n  at 1\r\n  at 2\r\n  at 3\r\n2026 b\r\n")
		d.start()
		d.want(`{"log":"  stray"}`, `{"log":"2026 a\n  at 1\n  at 2"}`, `{"log":"  at 3"}`)
		d.add("app.log", "  at 4\r\n")
		d.poll()
		d.want()
		d.poll()
		d.want(`{"log":"2026 b\n  at 4"}`)
		d.Restart()
		d.add("app.log", "2026 c\r\n")
		d.compress("app.log", "app.log.1.gz")
		d.poll()
		d.want(`{"log":"2026 c"}`)
	})
}

func TestMalformedRowsAreDeliveredAsText(t *testing.T) {
	inDir(t, everything, func(d *dir) {
		d.write("a.log", "1}\n{\"n\":1}\npanic: oh\n{\"n\":tru}\n{\"n\":2}\n")
		d.write("b.csv", "n,m\n1,2\n1,2,3\n\"4\"x,5\n6,7\n")
		d.start()
		d.want(`{"log":"1}"}`, `{"n":1}`, `{"log":"panic: oh"}`, `{"log":"{\"n\":tru}"}`, `{"n":2}`,
			`{"n":"1","m":"2"}`, `{"log":"1,2,3"}`, `{"n":"\"4\"x","m":"5"}`, `{"n":"6","m":"7"}`)
		d.WantLog("WARN", "b.csv, line 3: it has 3 values")
		d.add("a.log", "again\n")
		d.poll()
		d.Equal(len(d.Logs("a.log, line")), 1)
	})
}

func TestKeysOfRecords(t *testing.T) {
	for _, c := range []struct {
		keys rig.Keys
		text string
		want []string
	}{
		{rig.Keys{"source_tag": "web"}, "{\"a\":1}\n{\"source\":\"own\"}\n", []string{`{"a":1,"source":"web"}`, `{"source":"own"}`}},
		{rig.Keys{"charset": "windows-1252"}, "Zo\xeb \x80\n", []string{`{"log":"Zoë €"}`}},
		{rig.Keys{"charset": "latin1"}, "[\"Zo\xeb\"]", []string{`{"value":"Zoë"}`}},
		{rig.Keys{"format": "text"}, "{\"a\":1}\n", []string{`{"log":"{\"a\":1}"}`}},
		{rig.Keys{}, "INFO,start,now\n", []string{`{"log":"INFO,start,now"}`}},
		{
			rig.Keys{"grok": `^%{LOGLEVEL:level} %{INT:ms:int} (?<text>.*)`, "multiline": `^\S`}, "INFO 12 a\n b\nother\n",
			[]string{`{"level":"INFO","ms":12,"text":"a\n b"}`, `{"log":"other"}`},
		},
		{
			rig.Keys{"format": "syslog"}, "2026-01-31T12:00:00+01:00 web sshd[7]: in\n",
			[]string{`{"time":"2026-01-31T12:00:00+01:00","host":"web","ident":"sshd","pid":"7","message":"in"}`},
		},
	} {
		inDir(t, everything.With(c.keys), func(d *dir) {
			d.write("file", c.text)
			d.start()
			d.poll()
			d.want(c.want...)
		})
	}
}

func TestIDsAndEnvelope(t *testing.T) {
	inDir(t, everything.With(rig.Keys{"id_path": ".id", "time_path": ".t", "envelope": "on"}), func(d *dir) {
		d.write("a.json", `[{"id":1,"t":1769860800}]`)
		d.start()
		d.write("a.json", `[{"id":2,"t":1769860801},{"id":1,"t":1769860800}]`)
		d.poll()
		d.Equal(d.Sink.Field("ts"), []string{"2026-01-31T12:00:00Z", "2026-01-31T12:00:01Z"})
		d.Equal(d.Sink.Field("endpoint"), []string{d.path("a.json"), d.path("a.json")})
	})
}

func TestBadConfigs(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		local, remote := rig.Keys{"path": r.TempDir() + "/*"}, rig.Keys{"url": "http://api.test/"}
		for want, keys := range map[string]rig.Keys{
			"key url: it cannot be used together with path": local.With(remote),
			"key pagination: it cannot":                     local.With(rig.Keys{"pagination": "link"}),
			"key path: \"/a/[\" is not a glob":              {"path": "/a/["},
			"key exclude: it needs path":                    remote.With(rig.Keys{"exclude": "*.gz"}),
			"key format: it needs path":                     remote.With(rig.Keys{"format": "syslog"}),
			"key format: grok needs the key grok":           local.With(rig.Keys{"format": "grok"}),
			"key grok: it needs format: grok":               local.With(rig.Keys{"format": "csv", "grok": "nginx"}),
			"key grok: it captures nothing":                 local.With(rig.Keys{"grok": "%{IP} .*"}),
			"give apache_combined, apache_common, nginx":    local.With(rig.Keys{"grok": "ngnix"}),
			"key multiline: error parsing regexp":           local.With(rig.Keys{"multiline": "("}),
			"key multiline: it needs format":                local.With(rig.Keys{"multiline": "^a", "format": "json"}),
			"key multiline_max_lines: it needs multiline":   local.With(rig.Keys{"multiline_max_lines": "3"}),
			"key charset: \"ansi\" is not a charset":        local.With(rig.Keys{"charset": "ansi"}),
		} {
			r.WantError(r.Source(keys).TryStart(), want)
		}
	})
}

func TestTimeZone(t *testing.T) {
	for format, line := range map[string]string{"ndjson": `{"time":"2026-01-03 08:05:09"}`, "syslog": "Jan  3 08:05:09 web cron: ran"} {
		inDir(t, everything.With(rig.Keys{"format": format, "time_path": ".time", "time_zone": "America/New_York", "envelope": "on"}), func(d *dir) {
			d.write("file", line+"\n")
			d.Must(os.Chtimes(d.path("file"), time.Time{}, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)))
			d.start()
			d.Equal(d.Sink.Field("ts"), []string{"2026-01-03T13:05:09Z"})
		})
	}
}
