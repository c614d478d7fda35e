package decode

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"http_loader/internal/decode/format"
)

// roughly makes numbers alike, however they are held.
func roughly(value any) any {
	switch value := value.(type) {
	case int:
		return float64(value)
	case int64:
		return float64(value)
	case uint64:
		return float64(value)
	case *big.Int:
		if value.IsUint64() {
			return float64(value.Uint64())
		}
		return value.String()
	case []any:
		for i := range value {
			value[i] = roughly(value[i])
		}
	case object:
		for name := range value {
			value[name] = roughly(value[name])
		}
	}
	return value
}

// FuzzJSON holds the scanner and both encodings to encoding/json.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		samples[JSON].body, `[-0,1e999,1.5E-3,18446744073709551616,true,null]`, `"\ud83d\ude00\ud800\u0000` + "\xff\"", `{"a":1,"a":{}}`, "01", "[1,]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if len(text) > min(maxDigits, maxDepth) {
			return
		}
		s := newScanner(t.Context(), text)
		if err := catch(func() { s.finish(s.skip(s.space(0))) }); (err == nil) != json.Valid(text) {
			t.Fatalf("got %v, and encoding/json disagrees", err)
		} else if err != nil {
			return
		}
		want, _ := decodeAll(text)
		equal(t, Parse(text), want[0])

		r, body := newReader(""), `[{"v":`+string(text)+"}]"
		equal(t, valuesOf(batchOf(t, r, body)), []any{object{"v": want[0]}})
		if r.Encoding = MsgPack; bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) < packDepth {
			_, got := unpack(t, encoded(batchOf(t, r, body)))
			equal(t, roughly(got), roughly([]any{object{"v": want[0]}}))
		}
	})
}

// FuzzCSVDialect checks that no row is lost, whatever the cells hold and however the table is written.
func FuzzCSVDialect(f *testing.F) {
	f.Add("a;b", "1,5", "x|y|z", "line\nbreak", uint8(0))
	f.Add("name", "other", " ", `"`, uint8(7))
	f.Fuzz(func(t *testing.T, a, b, c, d string, style uint8) {
		if all := a + " " + b + " " + c + " " + d; !utf8.ValidString(all) || strings.ContainsAny(all, "\r\x00") {
			return
		}
		if all := a + b + c + d; strings.Contains(all, "\n") && strings.Contains(all, ",;\t|"[style&3:][:1]) {
			return // the lines of such a value may each be a row, and its quotes stray
		}
		var body strings.Builder
		w := csv.NewWriter(&body)
		w.Comma, w.UseCRLF = rune(",;\t|"[style&3]), style&4 > 0
		if style&8 > 0 {
			must(w.Write([]string{"Audit export", "", ""}))
		}
		must(w.WriteAll([][]string{{"id", "user name", "action"}, {"r1", a, b}, {"r2", c, d}}))
		r := newReader("")
		r.Format, r.ID = CSV, NewField(query(".id"))
		if w.UseCRLF {
			crlf := strings.NewReplacer("\n", "\r\n").Replace
			a, b, c, d = crlf(a), crlf(b), crlf(c), crlf(d)
		}
		equal(t, valuesOf(batchOf(t, r, body.String())),
			[]any{object{"id": "r1", "user name": a, "action": b}, object{"id": "r2", "user name": c, "action": d}})
	})
}

// FuzzXML checks that any text gives good JSON or an error, and one that is well formed a record for each element at the path.
func FuzzXML(f *testing.F) {
	f.Add(samples[XML].body)
	f.Add(`<log><e a="&">&#1;<br></e><e>1 < 2</b></e></log>`)
	f.Add(`<log a="1">x<e b="2"><e/>y<![CDATA[z]]></e><f/><f/></log>`)
	f.Fuzz(func(t *testing.T, body string) {
		r := newReader(".log.e // []")
		r.Format, r.Compression = XML, Uncompressed
		page, err := r.Read(t.Context(), strings.NewReader(body), origin("text/xml; charset=utf-8"))
		if err != nil && strings.Contains(err.Error(), "the JSON") {
			t.Fatal(err)
		}
		if err != nil || page.Mismatch != nil || !utf8.ValidString(body) {
			return
		}
		decoder := xml.NewDecoder(strings.NewReader(body))
		decoder.Entity, decoder.CharsetReader = xml.HTMLEntity, func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
		want := 0
		for {
			var root struct {
				XMLName xml.Name
				Events  []struct{} `xml:"e"`
			}
			if err := decoder.Decode(&root); err != nil {
				if got := len(valuesOf(page.Records)); errors.Is(err, io.EOF) {
					equal(t, got, want)
				}
				return
			} else if root.XMLName.Local == "log" {
				want += len(root.Events)
			}
		}
	})
}

// FuzzMend checks that a flaw within one event never costs another, and that no cut-off body is taken.
func FuzzMend(f *testing.F) {
	for _, seed := range []string{"NaN", "\"a\tb\"", `"\x"`, `"C:\"`, `"a "b" c"`, `[1,]`, `{"a":None}`} {
		f.Add(seed, uint8(9))
	}
	f.Fuzz(func(t *testing.T, value string, cut uint8) {
		c := reply{body: `{"items":[{"n":1},{"v":` + value + `},{"n":3}]}`, records: ".items"}
		got, err := c.read(t)
		if err == nil && !strings.ContainsAny(value, "{}[]") && (!strings.HasPrefix(got, `{"n":1} `) || !strings.HasSuffix(got, ` {"n":3}`)) {
			t.Errorf("%q gives %s", c.body, got)
		}
		c.body = c.body[:1+int(cut)%(len(c.body)-1)]
		if got, err := c.read(t); err == nil && !strings.ContainsAny(value, "]") {
			t.Errorf("%q gives %s", c.body, got)
		}
	})
}

// FuzzDetect checks that any bytes under any label give an error, or as many good records as are counted.
func FuzzDetect(f *testing.F) {
	for _, c := range samples {
		f.Add(c.body, "", uint8(0))
	}
	for _, packed := range []string{gzipped("a\nb"), zstded("[1]"), zipped("a.csv", "a\n1"), "\xff\xfea\x00\n\x00b\x00"} {
		f.Add(packed, "text/csv; charset=latin1", uint8(1))
	}
	formats := []Format{AutoFormat, AutoFormat, JSON, NDJSON, CSV, XML, Text}
	f.Fuzz(func(t *testing.T, body, contentType string, format uint8) {
		r := newReader("")
		r.Format, r.MaxSize = formats[int(format)%len(formats)], 1<<20
		if page, err := r.Read(t.Context(), strings.NewReader(body), origin(contentType)); err == nil {
			count := page.Records.Len()
			equal(t, len(valuesOf(page.Records)), count)
		}
	})
}

// FuzzPieces checks that a file gives the same records however it is cut into pieces.
func FuzzPieces(f *testing.F) {
	for _, c := range samples {
		f.Add(c.body, uint8(7), false)
	}
	f.Add("a,b\n\"1\n2\",3\n4,\"5\n6,7", uint8(3), false)
	f.Add("E one\n at\n\nE two\n at\n at\n at", uint8(5), true)
	f.Add("00000\nA0!0", uint8(7), true)
	unindented := regexp.MustCompile(`^\pL[\pL\pN ]*$`) // half a line may match where the whole does not
	f.Fuzz(func(t *testing.T, text string, step uint8, multiline bool) {
		r := newReader("")
		if multiline {
			r.Format, r.Settings.Lines = Text, format.Lines{Start: unindented, Most: 3}
		}
		layout, err := r.Layout([]byte(text), "file", time.Time{})
		if err != nil || layout.IsDocument() {
			return
		}
		read := func(step int) (records []any) {
			for start, end := 0, 0; end < len(text); {
				end = min(end+step, len(text))
				piece := Piece{Text: []byte(text[start:end]), Offset: int64(start)}
				if end == len(text) {
					piece.Takes = format.Unfinished
				}
				cut, err := layout.Rows(t.Context(), piece)
				must(err)
				records, start = append(records, valuesOf(cut.Records)...), start+cut.Closed
			}
			return records
		}
		inPieces, whole := read(int(step)+1), read(len(text))
		// Where JSON is whole before its line is, what follows on that line depends on the cut.
		if _, isJSON := layout.rows.(jsonRows); !isJSON {
			equal(t, inPieces, whole)
		}
	})
}
