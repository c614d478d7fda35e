package template

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEscapeQuery(t *testing.T) {
	for text, want := range map[string]string{
		"10:00+02:00/a=b,c": "10:00%2B02:00/a=b,c",
		"a &#;\n\x7fé":      "a%20%26%23%3B%0A%7F%C3%A9",
		"%2f%3D 5% %zz %4":  "%2f%3D%205%25%20%25zz%20%254",
	} {
		if got := EscapeQuery(text); got != want {
			t.Errorf("EscapeQuery(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestURLEscaping(t *testing.T) {
	checkRenders(t, URL, sampleData(t), []renderCase{
		{`/e?c={{.Response.Body.cursor}}&n=1`, "/e?c=a%2Bb/c=%20%26d%23e&n=1"},
		{`/e?c={{urlquery .Response.Body.cursor}}`, "/e?c=a%2Bb%2Fc%3D%20%26d%23e"},
		{`/e?since={{.Request.URL.Query.Get "since"}}`, "/e?since=10:00%2B02"},
		{`{{.Response.Body.next}}&t={{.Response.Body.at}}`, "https://api.example/v2/events?after=a+b%2Fc&n=2&t=2031-04-05T06:07:08%2B02:00"},
		{`/{{"a=b+c"}}?{{.Request.URL.RawQuery}}&{{"x=1&y=a+b"}}`, "/a=b+c?since=10%3A00%2B02&n=2&x=1&y=a+b"},
		{`/e?n=5{{printf "&c=%d" .Index}}`, "/e?n=5&c=3"},
		{`/e?n={{""}}{{"&c=1"}}`, "/e?n=&c=1"},
		{`/e?n={{"&c=1"}}`, "/e?n=%26c=1"},
		{`/e?n=5{{.Response.Body.amp}}`, "/e?n=5%26admin=1"},
		{`/e?n=5{{index .Response.Body "amp" | default "x"}}{{jq ".amp" .Response.Body}}`, "/e?n=5%26admin=1%26admin=1"},
		{`/e?n=5#a={{"b+c"}}`, "/e?n=5#a=b+c"},
		{"\n {{$n := 1}} /e \n\t?q=a eq {{$n}}\n  {{if $n}}\n  &b=2\n  {{end}} ", "/e?q=a%20eq%201&b=2"},
		{`/e?a=1 {{log "x"}}`, "/e?a=1"},
		{`/e?k={{secrets.1st-key.v2}}&u={{urlquery secrets.1st-key.v2}}`, "/e?k=p%2541%20%2B%26%22%5Cn&u=p%2541%20%2B%26%22%5Cn"},
	})
}

func TestHeaderEscaping(t *testing.T) {
	checkRenders(t, Header, sampleData(t), []renderCase{
		{"A: {{.Response.Body.text}}\nB: 1", "A: say \"hi\" X-Evil: 1\nB: 1"},
		{`A: {{printf "<%s>" .Response.Body.text}}`, `A: <say "hi" X-Evil: 1>`},
		{`{{set_variable "v" .Response.Body.text}}A: {{get_variable "v"}}`, `A: say "hi" X-Evil: 1`},
		{`A: {{secrets.lines}} {{upper secrets.lines}}`, "A: a b A B"},
		{`{{join "\n" (list "A: 1" "B: 2")}}`, "A: 1\nB: 2"},
	})
}

func TestBodyEscaping(t *testing.T) {
	checkRenders(t, Body, sampleData(t), []renderCase{
		{` {"a\"": "{{.Response.Body.text}}", "n": {{.Response.Body.big}}}`, `{"a\"": "say \"hi\"\nX-Evil: 1", "n": 1152922976252290817}`},
		{`["{{.Response.Body.path}}", "{{secrets.1st-key.v2}}"]`, `["C:\\new", "p%41 +&\"\\n"]`},
		{`{"a": {{toJson .Response.Body.text}}, "b": "{{lower .Response.Body.text}}"}`, `{"a": "say \"hi\"\nX-Evil: 1", "b": "say \"hi\"\nx-evil: 1"}`},
		{`"{{.Response.Body.text | toJson | trimAll "\""}}"`, `"say \"hi\"\nX-Evil: 1"`},
		{`{"filter": "{{toJson .Response.Body.one}}"}`, `{"filter": "[{\"id\":7}]"}`},
		{`a[0]=b&c={{.Response.Body.cursor}}&k={{secrets.1st-key.v2}}`, "a[0]=b&c=a%2Bb/c=%20%26d%23e&k=p%2541%20%2B%26%22%5Cn"},
		{`<q a="{{.Response.Body.cursor}}"/>`, `<q a="a+b/c= &d#e"/>`},
		{`search index={{.Response.Body.cursor}}`, `search index=a+b/c= &d#e`},
		{"a=1\nb={{.Response.Body.cursor}}", "a=1\nb=a+b/c= &d#e"},
	})
}

func TestABackslashInDataIsNeverTakenForAnEscape(t *testing.T) {
	const path = `"C:\\new"`
	checkRenders(t, Body, sampleData(t), []renderCase{
		{`{{set_variable "v" .Response.Body.path}}"{{get_variable "v"}}"`, path},
		{`{{set_variable "v" .Response.Body}}"{{index (get_variable "v") "path"}}"`, path},
		{`{{set_variable "v" (list .Response.Body.path)}}"{{get_variable "v" | last}}"`, path},
		{`"{{jq "[.path][-1]" .Response.Body}}"`, path},
		{`"{{jq (print ".pa" "th") .Response.Body}}"`, path},
		{`"{{jq ".path | tojson | .[1:-1]" .Response.Body}}"`, path},
	})
}

func TestTheTemplatesOwnQuotesStayInAJSONString(t *testing.T) {
	const ids = `{{$ids := list "a" .Response.Body.text .Response.Body.path}}`
	const joined = `["a","say \"hi\"\nX-Evil: 1","C:\\new"]`
	checkRenders(t, Body, sampleData(t), []renderCase{
		{ids + `["{{join "\",\"" $ids}}"]`, joined},
		{ids + "{{$sep := `\",\"`}}" + `["{{$ids | join $sep | trim | default "none"}}"]`, joined},
		{ids + `["{{join "|" $ids | replace "|" "\",\""}}"]`, joined},
		{ids + `{{$s := first $ids}}{{range rest $ids}}{{$s = printf "%s\",\"%s" $s .}}{{end}}["{{$s}}"]`, joined},
		{`["{{range $i, $e := .Response.Body.items}}{{if $i}}{{"\",\""}}{{end}}{{$e.who}}{{end}}"]`, `["ann","bo"]`},
		{"[\"{{printf `who eq \\\"%s\\\"` .Response.Body.text}}\"]", `["who eq \"say \"hi\"\nX-Evil: 1\""]`},
		{`["{{replace "\"" "\\\"" (substr 0 8 .Response.Body.text)}}"]`, `["say \"hi\""]`},
		{`["{{toJson "a\"b"}}", "{{printf "%q" "c"}}"]`, `["\"a\\\"b\"", "\"c\""]`},
	})
}

func TestAValueInAPathStaysText(t *testing.T) {
	const inBucket = "https://h/b/{{.Item}}"
	for _, c := range []struct{ source, item, want, other string }{
		{inBucket, "logs/10%3A00.json", "https://h/b/logs/10%253A00.json", "logs/10%3A00.json"},
		{inBucket, "a#b?c d+é 5%", "https://h/b/a%23b%3Fc%20d%2B%C3%A9%205%25", ""},
		{inBucket, "a%3A b", "https://h/b/a%253A%20b", ""},
		{inBucket, "../a/./..b", "https://h/b/%2E%2E/a/%2E/..b", ""},
		{inBucket, "%2E%2E/a", "https://h/b/%252E%252E/a", ""},
		{inBucket, "7?admin=1", "https://h/b/7%3Fadmin=1", ""},
		{inBucket, "files/7?sig=x", "https://h/b/files/7%3Fsig=x", "files/7?sig=x"},
		{inBucket, "urn:a,b=c@d", "https://h/b/urn:a,b=c@d", ""},
		{"/{{.Item}}", "/other/a", "/%2Fother/a", ""},
		{"/b/{{urlquery .Item}}", "a/b%3A", "/b/a%2Fb%253A", "a%252Fb%25253A"},
		{`/b/{{jq "@uri" .Item}}`, "a#", "/b/a%23", "a%2523"},
		{`/b/{{trimPrefix "x" .Item}}`, "xa#b", "/b/a%23b", ""},
		{"{{.Item}}", "10:00#1.json", "10%3A00%231.json", ""},
		{"{{.Item}}", "https://h/a%20b?x=1+2#f", "https://h/a%20b?x=1+2#f", ""},
		{"{{.Item}}", "/a%20b/LogFile", "/a%20b/LogFile", ""},
		{"{{.Item}}", "../events?page=2", "../events?page=2", ""},
		{"{{.Item}}", "events?page=2", "events?page=2", ""},
		{"https://h/wiki{{.Item}}", "/a%20b?x=1", "https://h/wiki/a%20b?x=1", ""},
		{"https://{{.Item}}/a", "[::1]:8080", "https://[::1]:8080/a", ""},
		{"/e?key={{.Item}}", "a%3Ab", "/e?key=a%253Ab", "a%3Ab"},
	} {
		got, err := mustCompile(t, URL, c.source).Render(t.Context(), &Data{Item: c.item}, nil)
		var other string
		for _, s := range got.Spellings {
			other += s.Other
		}
		if err != nil || got.Text != c.want || other != c.other {
			t.Errorf("%s of %q gives %q or %q, %v; want %q or %q", c.source, c.item, got.Text, other, err, c.want, c.other)
		}
	}
}

func TestACursorOrALinkThatIsEncodedAlreadyStaysSo(t *testing.T) {
	for cursor, want := range map[string]string{
		"YQ%3D%3D":      "/v2/YQ%3D%3D?c=YQ%3D%3D",
		"a %41":         "/v2/a%20%2541?c=a%20%2541",
		"events?page=2": "/v2/events?page=2?c=events?page=2",
	} {
		got, err := mustCompile(t, URL, "/v2/{{.Cursor}}?c={{.Cursor}}").Render(t.Context(), &Data{Cursor: cursor}, nil)
		if err != nil || got.Text != want {
			t.Errorf("%q gives %q, %v; want %q", cursor, got.Text, err, want)
		}
	}
}

// FuzzItemEscaping checks that the field of an item arrives as the very same text.
func FuzzItemEscaping(f *testing.F) {
	for _, seed := range []string{"a%3Ab", "../..", "//h/a", "?a=1#b", "a+b c", "%", "é\xff", "http://other/"} {
		f.Add(seed)
	}
	address, form := mustCompile(f, URL, `/{{.Item}}?k={{.Item}}`), mustCompile(f, Body, `k={{.Item}}&z=1`)
	f.Fuzz(func(t *testing.T, text string) {
		link, _ := address.Render(t.Context(), &Data{Item: text}, nil)
		u, err := (&url.URL{Scheme: "https", Host: "h", Path: "/list"}).Parse(link.Text)
		if err != nil || u.Host != "h" || u.Path != "/"+text || u.Query().Get("k") != text {
			t.Errorf("%q gives %q, %v", text, link.Text, err)
		}
		body, _ := form.Render(t.Context(), &Data{Item: text}, nil)
		if fields, err := url.ParseQuery(body.Text); err != nil || fields.Get("k") != text {
			t.Errorf("%q gives %q, %v", text, body.Text, err)
		}
	})
}

// FuzzEscaping checks that whatever a server sends, it arrives as one value and nothing else.
func FuzzEscaping(f *testing.F) {
	for _, seed := range []string{"", "a+b c", "&x=1#y", "%41%4%", "\"\\n\r\nB: 1", "é\xff\u2028", " ;\t", `","`, "\x01,\x01", "\x02"} {
		f.Add(seed)
	}
	query := mustCompile(f, URL, `https://h/p?a={{.Cursor}}&b={{urlquery .Cursor}}&z=1`)
	form := mustCompile(f, Body, `a={{.Cursor}}&b={{urlquery .Cursor}}&z=1`)
	object := mustCompile(f, Body, `{"a": "{{.Cursor}}", "b": "{{print .Cursor}}"}`)
	list := mustCompile(f, Body, `["{{join "\",\"" (list .Cursor "z")}}"]`)
	header := mustCompile(f, Header, "A: {{.Cursor}}{{print .Cursor}}\nZ: 1")
	f.Fuzz(func(t *testing.T, text string) {
		render := func(compiled *Template) string {
			result, err := compiled.Render(t.Context(), &Data{Cursor: text}, nil)
			if err != nil {
				t.Fatal(err)
			}
			return result.Text
		}
		if once := EscapeQuery(text); EscapeQuery(once) != once {
			t.Errorf("%q is escaped twice", once)
		}
		address, err := url.Parse(render(query))
		if err != nil {
			t.Fatal(err)
		}
		for _, encoded := range []string{address.RawQuery, render(form)} {
			got, err := url.ParseQuery(encoded)
			if err != nil || len(got) != 3 || len(got["z"]) != 1 || got.Get("b") != text || got.Get("a") != text && !strings.Contains(text, "%") {
				t.Errorf("%q gives %v, %v", encoded, got, err)
			}
		}
		var members map[string]string
		if err := json.Unmarshal([]byte(render(object)), &members); err != nil || len(members) != 2 || members["a"] != text && utf8.ValidString(text) {
			t.Errorf("%q gives %v, %v", render(object), members, err)
		}
		var items []string
		if err := json.Unmarshal([]byte(render(list)), &items); err != nil || len(items) > 2 ||
			!slices.Equal(items, []string{text, "z"}) && utf8.ValidString(text) && !strings.ContainsAny(text, marks) {
			t.Errorf("%q gives %v, %v", render(list), items, err)
		}
		if got := render(header); strings.Count(got, "\n") != 1 || strings.Contains(got, "\r") {
			t.Errorf("%q has a line too many", got)
		}
	})
}
