package recording_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

func encoded(charset, text string) string {
	encoding, _ := htmlindex.Get(charset)
	text, _ = encoding.NewEncoder().String(text)
	return text
}

func zipped(name, content string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, _ = archive.Create("directory/")
	file, _ := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
	_, _ = io.WriteString(file, content)
	_ = archive.Close()
	return out.String()
}

func packed[W io.WriteCloser](packer func(io.Writer) W, content string) string {
	var out bytes.Buffer
	w := packer(&out)
	_, _ = io.WriteString(w, content)
	_ = w.Close()
	return out.String()
}

func serving(body, contentType string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

// A replay without the secret shows what the recording holds, however that is packed.
func TestSecretsAreMaskedInEveryWrapping(t *testing.T) {
	const password, events = "pässword-7391", `[{"said":"pässword-7391","by":"Zoë"}]`
	for name, c := range map[string]struct{ body, contentType, keys string }{
		"zip":                {body: zipped("a.json", events)},
		"gzip in a zip":      {body: zipped("a.json.gz", packed(gzip.NewWriter, events))},
		"a zip in gzip":      {body: packed(gzip.NewWriter, zipped(password+".json", events))},
		"UTF-16":             {body: encoded("utf-16le", "\ufeff"+events)},
		"UTF-16 in a zip":    {body: zipped("a.json", encoded("utf-16be", "\ufeff"+events))},
		"UTF-16 by its type": {body: encoded("utf-16be", events), contentType: "application/json; charset=utf-16be"},
		"Latin by the key":   {body: encoded("latin1", events), keys: "charset latin1"},
		"UTF-8 said to be Latin": {
			body: `[{"said":"pässword-7391","by":"Zo` + "\xeb" + `"}]`, contentType: "application/json; charset=latin1",
		},
		"Latin by the XML": {
			body: encoded("latin1", `<?xml version="1.0" encoding="ISO-8859-1"?><a><said>pässword-7391</said><by>Zoë</by></a>`), keys: "records .a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if !strings.HasPrefix(c.keys, "records") {
				c.keys += "\nrecords ."
			}
			s := newFixture(t, serving(c.body, c.contentType), "url $API\nauth_basic_username me\nauth_basic_password "+password+"\n"+c.keys)
			live := s.poll(true)
			s.keys = "url $API\n" + c.keys
			replayed, err := s.replay()
			if !strings.Contains(live, "7391") || err != nil || !strings.Contains(replayed, `"said":"***"`) || !strings.Contains(replayed, "Zoë") {
				t.Errorf("polled %s, and replayed %s with %v\n%s", live, replayed, err, &s.log)
			}
			if all := s.files(); strings.Contains(all, "word-7391") {
				t.Errorf("the recording holds %q", all)
			}
		})
	}
}

func TestWhatCannotBeMaskedIsNotRecorded(t *testing.T) {
	var text string
	for n := range 300 {
		text += fmt.Sprintln(n*n, canary)
	}
	for name, c := range map[string]struct{ body, warning string }{
		"an unknown packing":  {body: packed(zlib.NewWriter, text)},
		"UTF-16 with no sign": {body: encoded("utf-16le", text)},
		"text that ends in binary data": {
			strings.Repeat("a line\n", 100) + packed(zlib.NewWriter, text), "binary data, in which secrets cannot be masked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newFixture(t, serving(c.body, ""), "url $API\nrecords .\nformat text\nauth_bearer_token "+canary)
			s.poll(true)
			if bodies, _ := filepath.Glob(filepath.Join(s.recordings, "*", "*.body")); bodies != nil || !strings.Contains(s.log.String(), c.warning) {
				t.Errorf("the recording has %v, and the log %s", bodies, &s.log)
			}
		})
	}
}

func TestWhatOnlyTheServerKnowsIsMaskedByItsName(t *testing.T) {
	s := newFixture(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", "</more?api_key=s3cret-1>; rel=next")
		http.Error(w, `{"code":"E42","expected_signature":"s3cret-2"}`, http.StatusForbidden)
	}), "url $API")
	s.poll(true)
	if s.wantNoCanary(); !strings.Contains(s.files(), "E42") {
		t.Error("the body is not in the recording")
	}
}

// Fluent Bit puts a ${VAR} in place, so a header of any name may hold a secret.
func TestAHeaderOfAnyNameIsMasked(t *testing.T) {
	s := newFixture(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "unknown: "+r.Header.Get("X-Odd"), http.StatusForbidden)
	}), "url $API\nheader X-Odd: "+canary+"\nheader Accept: text/x-kept")
	s.poll(true)
	if s.wantNoCanary(); !strings.Contains(s.files(), "text/x-kept") {
		t.Error("the harmless header is not in the recording")
	}
}
