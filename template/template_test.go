package template

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"
)

const sampleBody = `{
	"next": "https://api.example/v2/events?after=a+b%2Fc&n=2", "cursor": "a+b/c= &d#e", "amp": "&admin=1",
	"big": 1152922976252290817, "huge": 123456789012345678901234567890, "million": 1e6, "ratio": 2.5, "zero": 0,
	"null": null, "more": true, "text": "say \"hi\"\nX-Evil: 1", "path": "C:\\new", "at": "2031-04-05T06:07:08+02:00",
	"items": [{"id": 1, "who": "ann"}, {"id": 9007199254740993, "who": "bo"}], "one": [{"id": 7}], "none": [],
	"page": {"size": 2, "next-token": "t+1"}
}`

func mustParse(t testing.TB, text string) any {
	t.Helper()
	v, err := ParseJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func sampleData(t testing.TB) *Data {
	at := time.Date(2031, 4, 5, 6, 0, 0, 0, time.UTC)
	return &Data{
		Index: 3,
		Request: &Request{
			Method: http.MethodPost,
			URL:    &url.URL{Scheme: "https", Host: "api.example", Path: "/v2/events", RawQuery: "since=10%3A00%2B02&n=2"},
			Body:   mustParse(t, `{"offset": 40}`),
		},
		Response: &Response{
			StatusCode: http.StatusOK,
			Header:     http.Header{"Link": {`<https://api.example/v2/events?p=2>; rel="next"`}, "X-Left": {"9"}},
			Body:       mustParse(t, sampleBody),
		},
		LastRequestTime: &at,
		Window:          &Window{Start: at, End: at.Add(time.Hour)},
	}
}

var errNoSecret = errors.New("no such secret")

func sampleSecret(name string) (string, error) {
	secret, ok := map[string]string{
		"token": "s3cret", "1st-key.v2": "p%41 +&\"\\n", "lines": "a\nb", "code": "{{fail `no`}}", "host": "api.example", "n": "4",
	}[name]
	if !ok {
		return "", errNoSecret
	}
	return secret, nil
}

func mustCompile(t testing.TB, kind Kind, source string) *Template {
	t.Helper()
	compiled, err := Compile("key", source, Options{Kind: kind, Secret: sampleSecret})
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return compiled
}

// renderCase expects the text want, or an error that contains what follows "error: ".
type renderCase struct{ source, want string }

func checkRenders(t *testing.T, kind Kind, data *Data, cases []renderCase) {
	t.Helper()
	for _, c := range cases {
		got, err := mustCompile(t, kind, c.source).Render(t.Context(), data, &Variables{})
		if message, fails := strings.CutPrefix(c.want, "error: "); fails {
			if err == nil || !strings.Contains(err.Error(), message) {
				t.Errorf("%s\n got %q, %v\nwant %s", c.source, got.Text, err, c.want)
			}
		} else if err != nil || got.Text != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.source, got.Text, err, c.want)
		}
	}
}

func TestControlFlow(t *testing.T) {
	checkRenders(t, Text, sampleData(t), []renderCase{
		{"", ""},
		{" \n {{.Index}} \n", "3"},
		{`{{if .Response.Body.zero}}a{{else if .Response.Body.more}}b{{else}}c{{end}}`, "b"},
		{`{{with .Response.Body.none}}a{{else with .Response.Body.page}}{{.size}}{{$.Index}}{{end}}`, "23"},
		{`{{with $n := .Response.Body.zero}}a{{else}}{{$n}}{{end}}`, "0"},
		{`{{range .Response.Body.items}}{{.who}},{{end}}`, "ann,bo,"},
		{`{{range $i, $e := .Response.Body.items}}{{$i}}={{$e.id}} {{end}}`, "0=1 1=9007199254740993"},
		{`{{range $k, $v := .Response.Body.page}}{{$k}}:{{$v}} {{end}}`, "next-token:t+1 size:2"},
		{`{{range $n := 5}}{{if eq $n 1}}{{continue}}{{end}}{{if eq $n 3}}{{break}}{{end}}{{$n}}{{end}}`, "02"},
		{`{{range .Response.Body.none}}a{{else}}none{{end}}`, "none"},
		{`{{$last := 0}}{{range $last = list 4 5}}{{end}}{{$last}}`, "5"},
		{`{{$r := .Response}}{{$r = .Request}}{{$r.Method}}`, "POST"},
		{`{{or 0 "" "x" (fail "eager")}} {{and 1 0 (fail "eager")}} {{and 1 2}} {{"" | or 0 | quote}}`, `x 0 2 ""`},
		{`{{define "key"}}<{{.who}}>{{end}}{{range .Response.Body.items}}{{template "key" .}}{{end}}{{template "key"}}`, "<ann><bo><>"},
		{`{{define "x"}}{{end}}{{range 500}}{{template "x"}}{{end}}ok`, "ok"},
		{`{{.Request.URL.Query.Get "since"}} {{"X-Left" | .Response.Header.Get}}`, "10:00+02 9"},
		{`{{(.Window.End.Sub .Window.Start).Minutes}} {{(.LastRequestTime.AddDate 0 1 0).Format "Jan 2"}}`, "60 May 5"},
		{`{{range .Response.Body.cursor}}{{end}}`, "error: .Response.Body.cursor is a string, which range cannot"},
		{`{{.Response.Body.at.Format "x"}}`, "error: .Response.Body.at is a string, which has no method Format"},
		{`{{.Response.Header.Del "Link"}}`, "error: Del gives no value"},
		{"ok\n  é{{fail \"stop\"}}", "error: line 2, column 6: fail: stop"},
	})
}

func TestBeforeTheFirstResponse(t *testing.T) {
	for _, kind := range []Kind{Text, URL, Header, Body, Out} {
		checkRenders(t, kind, &Data{}, []renderCase{
			{`[{{.Response.Body.a.b}}{{.Response.StatusCode}}{{.Request.URL}}{{.Window.Start}}{{.Cursor}}{{.Item.id}}]`, "[]"},
			{`[{{nextLink .Response.Header}}{{.Request.URL.Query.Get "x"}}{{.LastRequestTime.Format timeRFC3339}}]`, "[]"},
			{`[{{.LastRequestTime | mustDateModify "1h" | date "2006"}}{{(now.In .Cursor).Year}}]`, "[]"},
			{`[{{printf "%d%s%v" .Cursor .Cursor .Cursor}}{{print .Cursor}}{{toString .Cursor}}{{urlquery .Cursor}}]`, "[]"},
			{`{{if and .Request .Response}}yes{{else}}no{{end}}`, "no"},
			{`{{len .Response.Body.a}}{{index .Response.Body "a" 0}}{{range .Response.Body}}x{{end}}{{last .Item}}`, "0"},
			{`{{ge .Response.StatusCode 400}},{{add .Request.Body.offset 5}},{{toJson .Response.Body}}`, "false,5,null"},
		})
	}
}

func TestMissingValues(t *testing.T) {
	const missing = "error: .Response.Body.nope is missing or null"
	for _, kind := range []Kind{URL, Header, Body} {
		checkRenders(t, kind, sampleData(t), []renderCase{
			{`{{.Response.Body.nope}}`, missing},
			{`{{with .Response.Body}}{{$v := .nope}}{{$v}}{{end}}`, missing},
			{`{{print .Response.Body.nope}}`, missing},
			{`{{printf "c%s" .Response.Body.nope | upper}}`, missing},
			{`{{urlquery .Response.Body.nope}}`, missing},
			{`{{toString .Response.Body.nope}}`, missing},
			{`{{quote .Response.Body.nope}}`, missing},
			{`{{b64enc .Response.Body.nope}}`, missing},
			{`{{join "," .Response.Body.nope}}`, missing},
			{`{{date "2006" .Response.Body.nope}}`, missing},
			{`{{(toDate "2006" .Response.Body.nope).Year}}`, missing},
			{`{{mustToDate "2006" .Response.Body.nope}}`, missing},
			{`{{set_variable "c" (toString .Response.Body.nope)}}`, missing},
			{`{{.Response.Body.null}}`, "error: .Response.Body.null is missing"},
			{`{{.Response.Body.cursor.deeper}}`, "error: .Response.Body.cursor.deeper is missing"},
			{`{{index .Response.Body.items 5}}`, "error: .Response.Body.items[5] is missing"},
			{`{{jq ".nope" .Response.Body}}`, `error: (jq ".nope" .Response.Body) is missing`},
			{`{{.Response.Body.nope | trim | default "d"}}`, "d"},
			{`{{eq (toString .Response.Body.nope) "true"}},{{hasPrefix "a" .Response.Body.nope}}`, "false,false"},
			{`{{log .Response.Body.nope}}{{toJson .Response.Body.nope}}`, "null"},
		})
	}
	for _, kind := range []Kind{Text, Out} {
		checkRenders(t, kind, sampleData(t), []renderCase{
			{`[{{.Response.Body.nope}}{{.Response.Body.null.a}}{{.Response.Body.huge.Sign}}{{upper .Response.Body.nope}}]`, "[]"},
		})
	}
}

func TestCompileErrors(t *testing.T) {
	for source, want := range map[string]string{
		`{{.Respnse}}`:                            "line 1, column 3: Data has no field or method Respnse",
		"a\n {{.Response.Bdy.x}}":                 "line 2, column 4: Response has no field or method Bdy",
		`{{with .Request}}{{.URL.Hst}}{{end}}`:    "line 1, column 20: URL has no field or method Hst",
		`{{$w := .Window}}{{$w.Start.Fomat "x"}}`: "line 1, column 20: Time has no field or method Fomat",
		`{{now.UTC.Yeer}}`:                        "line 1, column 6: Time has no field or method Yeer",
		`{{secrets.a-b}} {{getHostByName "x"}}`:   `line 1, column 19: function "getHostByName" is not defined`,
		`{{upper "a" "b"}}`:                       "line 1, column 3: upper takes 1 argument, got 2",
		`{{and}}`:                                 "line 1, column 3: and takes at least 1 argument, got 0",
		`{{secrets.a 1}}`:                         "line 1, column 3: secrets.a is not a function, so it takes no arguments",
		`{{jq ".a | )" .Item}}`:                   `line 1, column 6: jq query, at character 6: unexpected token ")"`,
		`{{template "gone"}}`:                     `line 1, column 12: template "gone" is not defined`,
		"{{1}}\n{{2}} {{$nope}} {{3}}":            `line 2, column 7: undefined variable "$nope"`,
		"{{if 1}}{{end}} {{end}}":                 "line 1, column 17: unexpected {{end}}",
		"{{if 1}}\nx":                             "line 2, column 2: an {{end}} is missing",
		"{{1}} {{.Index\n":                        "line 1, column 7: unclosed action",
		`{{1i}}`:                                  "line 1, column 3: 1i: complex numbers are not supported",
	} {
		if _, err := Compile("key", source, Options{}); err == nil || err.Error() != want {
			t.Errorf("%s\n got %v\nwant %s", source, err, want)
		}
	}
}

func TestSecrets(t *testing.T) {
	checkRenders(t, Text, nil, []renderCase{
		{`{{secrets.token}} {{ secrets.n }} {{- secrets.n -}} .`, "s3cret 44."},
		{`{{secrets.1st-key.v2}}`, "p%41 +&\"\\n"},
		{`{{secrets.code}}`, "{{fail `no`}}"},
		{`{{secrets.token | b64enc}} {{b64enc "me:{{ secrets.token }}"}}`, "czNjcmV0 bWU6czNjcmV0"},
		{"{{upper `{{secrets.token}}-{{secrets.n}}`}}", "S3CRET-4"},
		{`{{add {{secrets.n}} 1}}`, "5"},
		{`secrets.token {{"secrets.token }}"}}{{(dict "secrets" (dict "token" 1)).secrets.token}}`, "secrets.token secrets.token }}1"},
	})
	compiled := mustCompile(t, Text, `{{/* {{secrets.old}} */}}{{secrets.z}}{{if false}}{{print "{{secrets.a}}" secrets.z}}{{end}}`)
	if got := compiled.Secrets(); !reflect.DeepEqual(got, []string{"a", "z"}) {
		t.Errorf("Secrets() = %q", got)
	}
	if _, err := compiled.Render(t.Context(), nil, nil); !errors.Is(err, errNoSecret) {
		t.Errorf("a missing secret gave %v", err)
	}
}

func TestSecretsAreReadAtEachRender(t *testing.T) {
	reads := 0
	compiled, err := Compile("key", "{{secrets.k}}", Options{Secret: func(string) (string, error) {
		reads++
		return fmt.Sprint("v", reads), nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"v1", "v2"} {
		if got, err := compiled.Render(t.Context(), nil, nil); err != nil || got.Text != want {
			t.Errorf("got %q, %v; want %q", got.Text, err, want)
		}
	}
}

func TestFixed(t *testing.T) {
	for source, want := range map[string]string{
		"\n https://{{secrets.host}}/x ":                                        "https://api.example/x",
		`{{$h := "eu"}} https://{{upper $h}}.example/{{.Index}}/x`:              "https://EU.example/",
		`{{.Response.Body.next}}`:                                               "",
		`{{with .Response.Body.next}}{{.}}{{end}}`:                              "",
		`{{.Response.Body.nope | default "https://a.example"}}`:                 "https://a.example",
		`{{.Response.Body.next | default "https://a.example"}}`:                 "",
		`{{printf "https://%s" .Response.Body.cursor}}`:                         "",
		`{{set_variable "h" "b"}}https://{{get_variable "h"}}`:                  "https://",
		`{{$d := dict}}{{$_ := set $d "u" .Response.Body.next}}{{$d.u}}`:        "",
		`{{$h := "a"}}{{range .Response.Body.items}}{{$h = .who}}{{end}}{{$h}}`: "",
		`{{range $k, $_ := .Response.Body.page}}{{$k}}{{end}}`:                  "",
		`{{jq (toJson .Response.Body.next) 1}}`:                                 "",
	} {
		got, err := mustCompile(t, URL, source).Render(t.Context(), sampleData(t), nil)
		if err != nil || got.Text[:got.Fixed] != want {
			t.Errorf("%s: got %+v, %v; want %q fixed", source, got, err, want)
		}
	}
}

func TestConstant(t *testing.T) {
	for source, want := range map[string]string{
		"\nhttps://a.example/x\n  ?q=a b {{/* why */}}": "https://a.example/x?q=a%20b",
		"{{secrets.token}}":                             "",
		"a{{.Index}}":                                   "",
	} {
		if got, ok := mustCompile(t, URL, source).Constant(); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v", source, got, ok)
		}
	}
}

func TestRunawayTemplatesFail(t *testing.T) {
	checkRenders(t, Text, nil, []renderCase{
		{`{{define "r"}}{{range 1}}{{template "r"}}{{end}}{{end}}{{template "r"}}`, "error: more than 200 deep"},
		{`{{$d := dict}}{{$_ := set $d "me" (list $d)}}{{$d}}`, "error: contains itself"},
		{`{{$d := dict "a" 1}}{{merge $d (dict "me" $d) $d}}`, `{"a":1,"me":{"a":1}}`},
		{`{{jq "reduce range(20000) as $i (0; [.])" 0}}`, "error: nested more than"},
		{`{{range 17}}{{repeat 1048576 "x"}}{{end}}`, "error: longer than 16 MiB"},
		{`{{until 99999999999}}`, "error: too large"},
		{`{{seq 99999999999}}`, "error: too large"},
		{`{{seq 0 -99999999999}}`, "error: too large"},
		{`{{seq 0 2 99999999999}}`, "error: too large"},
		{`{{untilStep 0 99999999999 2}}`, "error: too large"},
		{`{{untilStep 9223372036854775800 9223372036854775807 5}}`, "error: too large"},
		{`{{repeat 99999999 "ab"}}`, "error: too large"},
		{`{{nindent 99999 (repeat 9999 "\n")}}`, "error: too large"},
		{`{{seq 0 50000000000 99999999999}} {{untilStep 1700000000 1700000002 1}} {{untilStep 0 9 0}}{{indent 1 "a"}}`,
			"0 50000000000 [1700000000 1700000001] [] a"},
	})
}

func TestRenderStopsWithItsContext(t *testing.T) {
	for _, source := range []string{`{{range 99999999999}}{{end}}`, `{{jq "until(false; .)" 1}}`} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if _, err := mustCompile(t, Text, source).Render(ctx, nil, nil); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", source, err)
		}
		cancel()
	}
}

func TestConcurrentRendersLeaveDataAlone(t *testing.T) {
	compiled := mustCompile(t, Out, `{{range .Response.Body.one}}{{$_ := set . "n" $.Index}}{{end}}{{toJson .Response.Body.one}}`)
	shared := sampleData(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			got, err := compiled.Render(t.Context(), &Data{Index: i, Response: shared.Response}, nil)
			if want := fmt.Sprintf(`[{"id":7,"n":%d}]`, i); err != nil || got.Text != want {
				t.Errorf("got %s, %v; want %s", got.Text, err, want)
			}
		})
	}
	group.Wait()
	if !reflect.DeepEqual(shared, sampleData(t)) {
		t.Error("Render changed its data")
	}
}
