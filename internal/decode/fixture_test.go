package decode

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"http_loader/template"
)

func query(source string) *template.Query {
	q, err := template.CompileQuery(source)
	if err != nil {
		panic(err)
	}
	return q
}

func newReader(records string) *Reader {
	return &Reader{
		Format: AutoFormat, Compression: AutoCompression, MaxSize: 1 << 30,
		Events: Records(query(cmp.Or(records, "."))), Encoding: JSONLines,
	}
}

func origin(contentType string) Origin {
	return Origin{Status: http.StatusOK, Header: http.Header{"Content-Type": {contentType}}, Endpoint: "https://api.test/events"}
}

func encoded(b *Batch) (all []byte) {
	defer b.Close()
	must(b.Each(func(data []byte, _ int) error {
		all = append(all, data...)
		return nil
	}))
	return all
}

// lines returns a body's records with a space between them, or its error or mismatch.
func lines(t testing.TB, r *Reader, contentType, body string) (string, error) {
	t.Helper()
	page, err := r.Read(t.Context(), strings.NewReader(body), origin(contentType))
	if err != nil {
		return "", err
	}
	records := encoded(page.Records)
	if page.Mismatch != nil {
		return "", page.Mismatch
	}
	return strings.ReplaceAll(strings.TrimSpace(string(records)), "\n", " "), nil
}

// A reply is a body, and how it is read.
type reply struct {
	body, contentType, records string
	format                     Format
}

func (c reply) read(t testing.TB) (string, error) {
	r := newReader(c.records)
	r.Format = cmp.Or(c.format, AutoFormat)
	return lines(t, r, c.contentType, c.body)
}

func wantRecords(t *testing.T, c reply, want string) {
	t.Helper()
	if got, err := c.read(t); err != nil || got != want {
		t.Errorf("%.300q as %q:\n got %.300s (%v)\nwant %.300s", c.body, c.contentType, got, err, want)
	}
}

func wantRefused(t *testing.T, c reply, want string) {
	t.Helper()
	if got, err := c.read(t); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%.100q gives %.100s and the error %v, want one with %q", c.body, got, err, want)
	}
}

func equal(t testing.TB, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("\n got %#v\nwant %#v", got, want)
	}
}

// decodeAll returns the JSON values of a text, with numbers as templates see them.
func decodeAll(text []byte) (values []any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	for decoder.More() {
		var value any
		if err := decoder.Decode(&value); err != nil {
			return nil, err
		}
		values = append(values, withNumbers(value))
	}
	return values, nil
}

func withNumbers(value any) any {
	switch value := value.(type) {
	case json.Number:
		return template.Number(string(value))
	case []any:
		for i := range value {
			value[i] = withNumbers(value[i])
		}
	case map[string]any:
		for name := range value {
			value[name] = withNumbers(value[name])
		}
	}
	return value
}

func through[W io.WriteCloser](text string, open func(io.Writer) (W, error)) string {
	var packed strings.Builder
	w, err := open(&packed)
	must(err)
	_, err = io.WriteString(w, text)
	must(cmp.Or(err, w.Close()))
	return packed.String()
}

func gzipped(text string) string {
	return through(text, func(w io.Writer) (*gzip.Writer, error) { return gzip.NewWriterLevel(w, gzip.BestSpeed) })
}

func zstded(text string) string {
	return through(text, func(w io.Writer) (*zstd.Encoder, error) { return zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) })
}

// zipped takes a name, a content, a name and so on.
func zipped(files ...string) string {
	var packed strings.Builder
	archive := zip.NewWriter(&packed)
	for i := 0; i < len(files); i += 2 {
		w, err := archive.Create(files[i])
		must(err)
		_, err = io.WriteString(w, files[i+1])
		must(err)
	}
	must(archive.Close())
	return packed.String()
}
