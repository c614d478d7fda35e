package decode

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"http_loader/internal/decode/format"
)

const twoEvents = `{"id":"1","who":"Zoë"} {"id":"2","who":"a \"b\", c"}`

var samples = map[Format]reply{
	JSON:   {body: "{\"items\": [\n{\"id\":\"1\",\"who\":\"Zoë\"},\n{\"id\":\"2\",\"who\":\"a \\\"b\\\", c\"}\n]}\n", records: ".items"},
	NDJSON: {body: "{\"id\":\"1\",\"who\":\"Zoë\"}\n{\"id\":\"2\",\"who\":\"a \\\"b\\\", c\"}\n"},
	CSV:    {body: "id,who\n1,Zoë\n2,\"a \"\"b\"\", c\"\n"},
	XML: {
		body:    "<?xml version=\"1.0\"?>\n<log>\n<e><id>1</id><who>Zoë</who></e>\n<e><id>2</id><who>a &quot;b\", c</who></e>\n</log>\n",
		records: ".log.e",
	},
	Text: {body: "1 Zoë\n2 a \"b\" c\n", records: `.[].log | capture("(?<id>.) (?<who>.*)") | .who |= sub(" c"; ", c")`},
}

func in(charset encoding.Encoding) func(string) string {
	return func(text string) string {
		text, err := charset.NewEncoder().String(text)
		must(err)
		return text
	}
}

func TestEveryDressGivesTheSameRecords(t *testing.T) {
	same := func(text string) string { return text }
	utf16 := in(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM))
	for name, dress := range map[string]struct {
		contentType string
		change      func(string) string
	}{
		"no content type":  {"", same},
		"octet-stream":     {"application/octet-stream", same},
		"broken type":      {"text/plain; ;charset", same},
		"unknown charset":  {"text/plain; charset=binary", same},
		"BOM":              {"", func(s string) string { return byteOrderMark + s }},
		"BOM over charset": {"text/plain; charset=iso-8859-1", func(s string) string { return byteOrderMark + s }},
		"CRLF":             {"", strings.NewReplacer("\n", "\r\n").Replace},
		"CR":               {"", strings.NewReplacer("\n", "\r").Replace},
		"empty lines":      {"", strings.NewReplacer("\n", "\n\n \n").Replace},
		"no last newline":  {"", strings.TrimSpace},
		"UTF-16LE":         {"text/plain; charset=utf-8", utf16},
		"UTF-16BE":         {"", in(unicode.UTF16(unicode.BigEndian, unicode.UseBOM))},
		"declared UTF-16":  {"text/plain; charset=UTF-16LE", in(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM))},
		"declared Latin-1": {`text/plain; charset="ISO-8859-1"`, in(charmap.ISO8859_1)},
		"gzip":             {"application/gzip", gzipped},
		"gzip in members":  {"", func(s string) string { return gzipped(s[:9]) + gzipped(s[9:]) }},
		"zstd":             {"", zstded},
		"zstd from pzstd":  {"", func(s string) string { return "\x50\x2a\x4d\x18\x00\x00\x00\x00" + zstded(s) }},
		"zip":              {"application/zip", func(s string) string { return zipped("d/", "", "d/e", s, "__MACOSX/._e", "\x00") }},
		"three layers":     {"", func(s string) string { return zstded(zipped("e.gz", gzipped(utf16(s)))) }},
	} {
		t.Run(name, func(t *testing.T) {
			for format, c := range samples {
				c.body, c.contentType = dress.change(c.body), dress.contentType
				wantRecords(t, c, twoEvents)
				c.format = format
				wantRecords(t, c, twoEvents)
			}
		})
	}
}

func TestBytesCountBeforeTheContentType(t *testing.T) {
	for _, contentType := range []string{"text/html", "application/json", "text/csv", "application/xml"} {
		for _, format := range []Format{JSON, NDJSON, CSV, XML} {
			c := samples[format]
			c.contentType = contentType
			wantRecords(t, c, twoEvents)
		}
	}
}

func TestCharsetKey(t *testing.T) {
	body, r := in(charmap.Windows1252)(samples[CSV].body), newReader("")
	page, err := r.Read(t.Context(), strings.NewReader(body), origin("text/csv"))
	must(err)
	equal(t, page.Records.Tally().NotUTF8, true)
	equal(t, strings.Contains(string(encoded(page.Records)), "Zo\ufffd"), true)
	r.Charset = "windows-1252"
	got, err := lines(t, r, "text/csv; charset=utf-8", body)
	equal(t, []any{got, err}, []any{twoEvents, nil})
}

func TestTables(t *testing.T) {
	const want = `{"id":"1","n":"2,5","who":"a"} {"id":"2","n":"3,5","who":""}`
	for _, body := range []string{
		"id;n;who\n1;2,5;a\n2;3,5;\n",
		"id\tn\twho\n1\t2,5\ta\n2\t3,5\n",
		"id|n|who\n1|2,5|a\n2|3,5|\n",
		"sep=;\r\nid;n;who\r\n1;2,5;a\r\n2;3,5;\r\n",
		"id, n, who\n1, \"2,5\", a\n2, \"3,5\", \n",
		"id;n;who\r\r\n1;2,5;a\r\r\n2;3,5;\r\r\n",
		"id;n;who;\n1;2,5;a;\n2;3,5;;\n",
		"id;n;who\n1;2,5;a;\n2;3,5;;\n",
		";;\nid;n;who\n;;\n1;2,5;a\n\n2;3,5;\n;;\n",
		"id;n;who\n1;2,5;a\nid;n;who\n2;3,5;\n",
		"Audit export\nid;n;who\n1;2,5;a\n2;3,5;\n",
		"Audit export;;\n;;\nid;n;who\n1;2,5;a\n2;3,5;\n",
		"Audit export, January\nMade;2026-01-31\n\nid;n;who\n1;2,5;a\n2;3,5;\n",
		"Audit export, January\nid,n,who\n1,\"2,5\",a\n2,\"3,5\",\n",
		"Event;Values;\n\nid;n;who\n1;2,5;a\n2;3,5;\n",
		"Owner,Ann\n\nid,n,who\n1,\"2,5\",a\n2,\"3,5\",\n",
	} {
		wantRecords(t, reply{body: body, contentType: "text/csv"}, want)
	}
	for body, want := range map[string]string{
		"a,b\n":                          "",
		"Export\n\na,b\n":                "",
		"a,b\n5\" disk,\"x\r\ny\"\n":     `{"a":"5\" disk","b":"x\r\ny"}`,
		"a,a,,a_2\n1,2,3,4\n":            `{"a":"1","a_2":"2","column_3":"3","a_2_2":"4"}`,
		",b\nx,y\n":                      `{"column_1":"x","b":"y"}`,
		"Who,,When,\na,b,c,d\n1,2,3,4\n": `{"a":"1","b":"2","c":"3","d":"4"}`,
		"a,b\nx\x00,y\n":                 `{"a":"x\u0000","b":"y"}`,
		"a,b\n007, x \n":                 `{"a":"007","b":" x "}`,
		"msg\nup\na;b\ndown\n":           `{"msg":"up"} {"msg":"a;b"} {"msg":"down"}`,
		"a,b,c\nx\ny\nq,r,s\n":           `{"a":"x","b":"","c":""} {"a":"y","b":"","c":""} {"a":"q","b":"r","c":"s"}`,
		"Export\nip,a,€\nx,y,z\n":        `{"ip":"x","a":"y","€":"z"}`,
		"a,b\nx;y;z,1\nx;y;z,2\n":        `{"a":"x;y;z","b":"1"} {"a":"x;y;z","b":"2"}`,
		"a,b\nnow,x|y|z\nthen,x|y|z\n":   `{"a":"now","b":"x|y|z"} {"a":"then","b":"x|y|z"}`,
	} {
		wantRecords(t, reply{body: body, format: CSV}, want)
	}
}

func TestXML(t *testing.T) {
	const feed = `<f xmlns="u" xmlns:p="v"><next>n</next><p:e k="1">t<b>x</b><b><![CDATA[<y>]]></b><c/></p:e><more/></f>`
	wantRecords(t, reply{body: feed, records: ".f.e"}, `{"@k":"1","b":["x","<y>"],"c":"","#text":"t"}`)
	wantRecords(t, reply{body: feed, records: ".f.e[].b[]"}, `{"value":"x"} {"value":"<y>"}`)
	wantRecords(t, reply{body: `<f><next>n</next></f>`, records: ".f.e"}, "")
	wantRecords(t, reply{body: `<!DOCTYPE a [<!ENTITY x SYSTEM "f">]><a>&x;</a>`}, `{"a":"&x;"}`)
	wantRecords(t, reply{body: `<f/>`, records: ".f.list.e // []"}, "")
	wantRecords(t, reply{body: `<e n="1"/><e n="2"/>`, records: ".e"}, `{"@n":"1"} {"@n":"2"}`)
	wantRecords(t, reply{body: `<divisions><e n="1"/></divisions>`, records: ".divisions.e"}, `{"@n":"1"}`)
	wantRecords(t, reply{body: "<?xml version='1.0' encoding='latin1'?><e>\xeb</e>", records: ".e"}, `{"value":"ë"}`)
	wantRecords(t, reply{body: "<?xml version='1.0' encoding='utf-16'?><e>ë</e>", records: ".e"}, `{"value":"ë"}`)

	r := newReader(".f.e")
	r.Need = query(".f.next").Need().Merge(query(".Error").Need())
	for body, want := range map[string]any{
		feed:                            map[string]any{"f": map[string]any{"next": "n"}},
		`<Error><Code>7</Code></Error>`: map[string]any{"Error": map[string]any{"Code": "7"}},
	} {
		page, err := r.Read(t.Context(), strings.NewReader(body), origin(""))
		must(err)
		equal(t, page.Body, want)
		equal(t, page.Mismatch == nil, body == feed)
	}
}

func TestShapes(t *testing.T) {
	for c, want := range map[reply]string{
		{body: ""}:                                     "",
		{body: gzipped("")}:                            "",
		{body: "[]"}:                                   "",
		{body: `[1,"a",null,[2]]`}:                     `{"value":1} {"value":"a"} {"value":null} {"value":[2]}`,
		{body: `{"a":null}`, records: ".a"}:            "",
		{body: `{}`, records: ".a // []"}:              "",
		{body: `{"a":{"b":1}}`, records: ".a"}:         `{"b":1}`,
		{body: `{"a":{"k":{"b":1}}}`, records: ".a[]"}: `{"b":1}`,
		{body: `{"a":[{}]}{"a":[{}]}`, records: ".a"}:  `{} {}`,
		{body: "[x] up\n[y] down\n"}:                   `{"log":"[x] up"} {"log":"[y] down"}`,
		{body: "[1]up\n<13>down\n"}:                    `{"log":"[1]up"} {"log":"<13>down"}`,
		{body: "<13>up\n<13>down\n"}:                   `{"log":"<13>up"} {"log":"<13>down"}`,

		{body: "{\"n\":1}\n{\"n\":2}", records: ".[] | select(.n > 1)"}: `{"n":2}`,
		{body: "{\"n\":1}\n{\"n\":2}", records: "reverse"}:              `{"n":2} {"n":1}`,
		{body: `{"n":1}`, records: ".[]", format: NDJSON}:               `{"n":1}`,
		{body: zipped("a.json", `[{"n":1}]`, "b.csv", "n\n2\n")}:        `{"n":1} {"n":"2"}`,
	} {
		wantRecords(t, c, want)
	}
}

func TestRefusals(t *testing.T) {
	damaged := []byte(gzipped(samples[NDJSON].body))
	damaged[len(damaged)-6]++
	for c, want := range map[reply]string{
		{body: "<!DOCTYPE html><title>Sign in</title>"}:                      "HTML page",
		{body: "<!-- x -->\n<HTML lang=en>", format: CSV}:                    "HTML page",
		{body: "Service unavailable"}:                                        "not JSON",
		{body: "Service unavailable\n", contentType: "text/csv"}:             "not the CSV",
		{body: `{"error":"no","code":1}`, format: CSV}:                       "not the CSV",
		{body: "try\nlater", contentType: "application/json"}:                "not JSON",
		{body: "try\nlater", records: ".items"}:                              "not JSON",
		{body: `{"ok":false}`, records: ".items"}:                            "does not fit records .items",
		{body: `{"items":{"error":"no"}}`, records: ".items[]"}:              "does not fit",
		{body: `{"items":"none"}`, records: ".items"}:                        "a single value",
		{body: "", records: ".items"}:                                        "it is empty",
		{body: `{"items":[1],"items":[2]}`, records: ".items"}:               "twice",
		{body: "\x89PNG\r\n\x1a\n\x00\x00", format: Text}:                    "binary",
		{body: zstded(many(CSV, 999).body)[200:], format: Text}:              "binary",
		{body: "// exported\n[\n{\"a\":1}\n]"}:                               "not JSON",
		{body: "%PDF-1.7\n1 0 obj\n"}:                                        "binary",
		{body: zipped("[Content_Types].xml", "<Types/>")}:                    "spreadsheet",
		{body: zipped("a", "[]", "b", "[1,")}:                                `"b" in the zip: the JSON is cut off at line 1, column 4`,
		{body: string(damaged)}:                                              "gzip data is damaged",
		{body: "[\n{\"a\":1},\n{\"a\" 100}]"}:                                "malformed at line 3, column 6",
		{body: "{\"a\":1}\nupstream timed out"}:                              "line 2, column 1",
		{body: "a,b\n1,\"2\nand\n", format: CSV}:                             "line 2: a quote is not closed",
		{body: "a,b,c\n1,2,3\n1,2", format: CSV}:                             "line 3: it has 2 values",
		{body: "1,2026-01-31T12:00:00Z\n2,x\n", format: CSV}:                 "the header is missing",
		{body: "<a>\n<b></a>", records: ".a.b"}:                              "line 2",
		{body: "<Error/>", records: ".a.b"}:                                  "does not fit",
		{body: "<a><b><c/></b><b><c/></b></a>", records: ".a.b.c"}:           "<b> stands twice",
		{body: "Bad gateway", records: ".a.b // []", format: XML}:            "outside its elements",
		{body: strings.Repeat("a,", format.HeadLength) + "\n1", format: CSV}: "no whole header",
	} {
		wantRefused(t, c, want)
	}
}

// Only a text of lines can end early and still be whole, and then only its last record may be short.
func TestCutAtEveryByte(t *testing.T) {
	for format, c := range samples {
		c.format = format
		for packing, body := range map[string]string{
			"none": strings.TrimSpace(c.body), "gzip": gzipped(c.body), "zstd": zstded(c.body), "zip": zipped("e", c.body),
		} {
			for length := 1; length < len(body); length++ {
				c.body = body[:length]
				got, err := c.read(t)
				switch {
				case err != nil && (length < magicLength || strings.Contains(err.Error(), "cut off")):
				case packing == "none" && format == NDJSON && got == `{"id":"1","who":"Zoë"}`:
				case packing == "none" && format == CSV && (!strings.Contains(c.body, `"`) || strings.Count(c.body, `"`)%2 == 0):
				case packing == "none" && format == Text:
				case length < 3 && (format == CSV || format == Text): // "PK" and "(" are text
				default:
					t.Errorf("%s, packed as %s and cut to %q, gives %s and %v", format, packing, c.body, got, err)
				}
			}
		}
	}
}

// many returns a body of events that are numbered from 0.
func many(format Format, events int) reply {
	const note = "Zoë signed in from a new device, and was asked for a second factor"
	form := map[Format][4]string{
		JSON:   {`{"items":[`, `{"n":"%d","note":"` + note + `"}`, ",", "]}"},
		NDJSON: {"", `{"n":"%d","note":"` + note + `"}`, "\n"},
		CSV:    {"n,note\n", `%d,"` + note + `"`, "\n"},
		XML:    {"<log>", "<e><n>%d</n><note>" + note + "</note></e>", "", "</log>"},
		Text:   {"", "%d " + note, "\n"},
	}[format]
	body := []byte(form[0])
	for n := range events {
		if n > 0 {
			body = append(body, form[2]...)
		}
		body = fmt.Appendf(body, form[1], n)
	}
	return reply{body: string(body) + form[3], format: format, records: map[Format]string{JSON: ".items", XML: ".log.e"}[format]}
}

func BenchmarkRead(b *testing.B) {
	for _, format := range []Format{JSON, NDJSON, CSV, XML, Text} {
		for _, events := range []int{50_000, 500_000} {
			b.Run(fmt.Sprintf("%s/%d", format, events), func(b *testing.B) {
				c := many(format, events)
				r := newReader(c.records)
				r.Format, r.Encoding = format, MsgPack
				b.SetBytes(int64(len(c.body)))
				for b.Loop() {
					page, err := r.Read(b.Context(), strings.NewReader(c.body), origin(""))
					must(err)
					equal(b, page.Records.Len(), events)
					page.Records.Close()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*events), "ns/event")
			})
		}
	}
}
