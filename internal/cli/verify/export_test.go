package verify

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"http_loader/internal/decode"
	"http_loader/internal/engine"
	"http_loader/storage"
)

var naming = engine.Naming{IDPath: ".id", IDField: "event_id", Salt: decode.NewSalt("audit", "https://api.test")}

func fieldID(own string) string { return naming.Salt.Format(decode.EventID([]byte(own))) }

// lacks returns which of the API's ids an export lacks.
func lacks(t testing.TB, export Export, naming engine.Naming, text string, ids ...string) (missing []string, err error) {
	if err := export.Open(strings.NewReader(text)); err != nil {
		return nil, err
	}
	events, err := NewEvents()
	if err != nil {
		t.Fatal(err)
	}
	defer events.Close()
	for _, id := range ids {
		if err := events.Add([]engine.Event{{ID: decode.EventID([]byte(id)), Own: id}}); err != nil {
			t.Fatal(err)
		}
	}
	_, err = events.Compare(t.Context(), &export, naming, func(id string, _ storage.ID) error {
		missing = append(missing, id)
		return nil
	})
	return missing, err
}

// rows fills a row in with each id in place of ID, and that of id_field in place of FIELD.
func rows(row string, ids ...string) (text string) {
	for i, id := range ids {
		text += strings.NewReplacer("ID", id, "FIELD", fieldID(id), "NUMBER", fmt.Sprint(i+1)).Replace(row)
	}
	return text
}

func packed(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func utf16(text string) string {
	text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return text
}

func TestExportsAsToolsWriteThem(t *testing.T) {
	for _, ids := range [][]string{
		{"a1", "b2", "c3", "d4", "e5"}, {"1", "2", "3", "4", "5"}, {"auth0|1", "auth0|2", "x3", "x4", "auth0|5"},
		{"{A-1}", "{A-2}", "{A-3}", "{A-4}", "{A-5}"},
		{"123456789012345671", "123456789012345672", "123456789012345673", "123456789012345674", "123456789012345675"},
	} {
		held := []string{ids[4], ids[0], ids[1], ids[1], ids[3]}
		for name, text := range map[string]string{
			"a list":                rows("ID\n", held...),
			"with a title and CRLF": "\uFEFFid\r\n\r\n" + strings.TrimSpace(rows(" ID \r\n", held...)),
			"quoted":                rows("\"ID\"\n", held...),
			"gzip":                  packed(rows("ID\n", held...)),
			"no header":             rows("2026-03-01T10:00:00Z,ID,login\n", held...),
			"Splunk CSV":            `"_serial","_time",linecount,"_raw"` + "\n" + rows(`NUMBER,"2026-03-01T10:00:00.000+0000",1,"{""id"": ""ID"",`+"\n"+`""n"":1}"`+"\n", held...),
			"Splunk twice":          "id,host\n" + rows("\"ID\nID\",h\n", held...),
			"Splunk JSON":           rows(`{"preview":false,"offset":NUMBER,"result":{"_raw":"{\"id\":\"ID\"}","linecount":"1"}}`+"\n", held...) + `{"preview":false,"lastrow":true}`,
			"Kibana":                `"@timestamp","_id","_source.actor.id","_source.id"` + "\n" + rows(`"Mar 1, 2026 @ 10:00:00.000",xNUMBER,3,ID`+"\n", held...),
			"hits":                  rows(`{"_index":"audit","_id":"xNUMBER","_source":{"id":"ID","tags":["a"]}}`+"\n", held...),
			"a search":              `{"took":3,"hits":{"total":{"value":5},"hits":[` + strings.TrimSuffix(rows("\n {\"fields\": {\"id\": [\"ID\"]}},", held...), ",") + "]}}",
			"arrays":                "[" + strings.TrimSuffix(rows(`"ID",`, held[:2]...), ",") + "]\n[" + strings.TrimSuffix(rows(`"ID",`, held[2:]...), ",") + "]",
			"below a message":       "INFO: the search has ended\n" + rows("{\n \"id\": \"ID\"\n}\n", held...),
			"a stray NUL":           "id,note\nx,\x00\n" + rows("ID,y\n", held...),
			"a sheet":               utf16("Audit export\r\n\r\nRow\tID\tNote\r\n" + rows("NUMBER\tID\t5\" disk\r\n", held...)),
			"semicolons":            "sep=;\nBericht;;\nid;Betrag;Zeit\n" + rows("=\"ID\";1,5;01.03.2026\n", held...) + ";;\nSumme;7,5;\n",
			"formulas":              "id,user\r" + rows(`"=""ID""",bob`+"\r", held...),
			"apostrophes":           "user|id\n" + rows("bob|\"'ID\"\n", held...),
		} {
			missing, err := lacks(t, Export{}, naming, text, ids...)
			if err != nil || !slices.Equal(missing, ids[2:3]) {
				t.Errorf("%s of %s: got %q, %v", name, ids[0], missing, err)
			}
		}
		missing, err := lacks(t, Export{}, naming, "_id,_score\n"+rows("FIELD,1\n", held...), ids...)
		if err != nil || !slices.Equal(missing, []string{fieldID(ids[2])}) {
			t.Errorf("id_field of %s: got %q, %v", ids[0], missing, err)
		}
	}
}

func TestWhatAnExportLacks(t *testing.T) {
	numbers := []string{"1", "2", "3", "4"}
	for name, c := range map[string]struct {
		export       Export
		path, text   string
		ids, missing []string
	}{
		"grouped digits":   {text: "id\n\"1,234,567\"\n1234568.0\n", ids: []string{"1234567", "1234568", "1234569"}, missing: []string{"1234569"}},
		"JSON numbers":     {text: `{"id":9007199254740993}{"id":9007199254740995}`, ids: []string{"9007199254740993", "9007199254740992"}, missing: []string{"9007199254740992"}},
		"several members":  {path: ".a, .b", text: `{"_source":{"a":"x","b":1}}`, ids: []string{`["x",1]`, `["x",2]`}, missing: []string{`["x",2]`}},
		"an object":        {text: `{"id":{"t":"x","n":1}}`, ids: []string{`{"n":1,"t":"x"}`, `{"n":2,"t":"x"}`}, missing: []string{`{"n":2,"t":"x"}`}},
		"a wider export":   {text: "key\nv\nw\nx\ny\na\n", ids: []string{"a", "b", "c"}, missing: []string{"b", "c"}},
		"by name":          {export: Export{Column: "key"}, text: "row,key\n1,1\n2,2\n3,4\n", ids: numbers, missing: []string{"3"}},
		"by number":        {export: Export{Column: "2"}, text: "1,1\n2,2\n3,4\n", ids: numbers, missing: []string{"3"}},
		"by member":        {export: Export{Column: "key"}, text: `{"id":3,"r":{"key":1}}`, ids: numbers, missing: numbers[1:]},
		"empty on purpose": {export: Export{MayLackAll: true}, ids: numbers, missing: numbers},
		"an empty range":   {text: "id\na\n"},
	} {
		named := naming
		if c.path != "" {
			named.IDPath = c.path
		}
		if missing, err := lacks(t, c.export, named, c.text, c.ids...); err != nil || !slices.Equal(missing, c.missing) {
			t.Errorf("%s: got %q, %v", name, missing, err)
		}
	}
}

func TestAWrongFileProvesNothing(t *testing.T) {
	words, numbers := []string{"a", "b", "c"}, []string{"1", "2", "3", "4"}
	long := []string{"123456789012345671", "223456789012345000", "323456789012345673"}
	whole := packed(rows("ID\n", words...))
	for _, c := range []struct {
		export Export
		text   string
		ids    []string
		want   string
	}{
		{text: " \n", ids: words, want: "it is empty"},
		{text: "[]", ids: words, want: "it has no rows"},
		{text: "_time,id\n", ids: words, want: "--allow-empty"},
		{text: "id,user\nx,bob\n", ids: words, want: `such as "a", is in "id", "user"`},
		{text: decode.NewSalt("other", "").Format(decode.EventID([]byte("a"))), ids: words, want: "another source"},
		{text: `{"error":{"type":"index_not_found_exception"},"status":404}`, ids: words, want: "error.type"},
		{text: "PK\x03\x04....", ids: words, want: "save it as CSV"},
		{text: "\x89PNG\x00\x00", ids: words, want: "not text"},
		{text: whole[:len(whole)-6], ids: words, want: "cannot be read"},
		{text: `{"id":"a"}{"id":"b`, ids: words, want: "cut off"},
		{text: `[{"id":"a"}`, ids: words, want: "cut off"},
		{text: "id\n1.23457E+17\n2.23457E+17\n", ids: long, want: "rounded, as in 1.23457E+17"},
		{text: "key;n\n1,23E+17;1\n", ids: long, want: "rounded", export: Export{MayLackAll: true}},
		{text: "id\n7\n8\n1.2E+17\n", ids: append([]string{"7", "8"}, long...), want: "rounded"},
		{text: "id\n123456789012345000\n223456789012345000\n", ids: long, want: "rounded"},
		{text: `{"id":123456789012345660}`, ids: long, want: "rounded"},
		{text: "row,key\n1,1\n2,2\n3,4\n", ids: numbers, want: "name the right one"},
		{text: "key,previous\nb,a\nc,b\n", ids: words, want: "name the right one"},
		{text: "status,user\n2,x\n2,y\n2,z\n", ids: numbers, want: "may be chance"},
		{text: "id,user\na,x\n", ids: words, want: `no column "key"`, export: Export{Column: "key"}},
		{text: `{"id":"a"}`, ids: words, want: `no values under "key"`, export: Export{Column: "key"}},
	} {
		missing, err := lacks(t, c.export, naming, c.text, c.ids...)
		if _, wrong := errors.AsType[WrongFileError](err); !wrong || missing != nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got %q, %v; want an error with %q", c.text, missing, err, c.want)
		}
	}
}

func FuzzExport(f *testing.F) {
	for _, seed := range []string{"a\nb\n", "sep=;\nid;n\n=\"a\";1\n", `[{"id":"a"}]`, `_raw` + "\n" + `"{""id"":""a""}"`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := lacks(t, Export{}, naming, text, "a", "1", "123456789012345671")
		if _, wrong := errors.AsType[WrongFileError](err); err != nil && !wrong {
			t.Error(err)
		}
	})
}
