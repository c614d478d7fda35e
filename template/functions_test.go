package template

import (
	"math/big"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestNumber(t *testing.T) {
	huge, _ := new(big.Int).SetString("-18446744073709551617", 10)
	for text, want := range map[string]any{
		"0": 0, "-0": 0, "-0.0": 0, "1e6": 1000000, "1.0": 1, "120e-1": 12, "0.05e2": 5,
		"9007199254740993": 9007199254740993, "-18446744073709551617": huge,
		"2.5": 2.5, "1e30": 1e30, "9007199254740993.0": 9007199254740992.0,
		"1.00000000000000000001": 1.0, "1e-999999999": 0.0, "1e999": "1e999",
	} {
		if got := Number(text); !reflect.DeepEqual(got, want) {
			t.Errorf("Number(%s) = %#v, want %#v", text, got, want)
		}
	}
}

func TestParseJSONWantsOneDocument(t *testing.T) {
	for _, text := range []string{"", " ", `{"a":`, `{} {}`, `1]`, "<html>"} {
		if v, err := ParseJSON([]byte(text)); err == nil {
			t.Errorf("%q gave %v", text, v)
		}
	}
}

func TestNumbers(t *testing.T) {
	checkRenders(t, Text, sampleData(t), []renderCase{
		{`{{with .Response.Body}}{{.big}} {{.huge}} {{.million}} {{.ratio}}{{end}}`, "1152922976252290817 123456789012345678901234567890 1000000 2.5"},
		{`{{add .Response.Body.big 1}} {{add1 .Response.Body.huge}}`, "1152922976252290818 123456789012345678901234567891"},
		{`{{add 9223372036854775807 1}} {{mul 4294967296 4294967296}} {{sub 18446744073709551615 1}}`, "9223372036854775808 18446744073709551616 18446744073709551614"},
		{`{{div -7 2}} {{mod -7 2}} {{max 1 .Response.Body.big 3}} {{min 4 "-2" 2.9}}`, "-3 -1 1152922976252290817 -2"},
		{`{{typeOf (add 1 1)}} {{typeOf (sub .Response.Body.huge .Response.Body.huge)}} {{typeOf (int 2.7)}}`, "int64 int64 int"},
		{`{{add "010" (get_variable "unset") .Response.Body.nope}} {{add}} {{int ""}} {{atoi "12"}}`, "10 0 0 12"},
		{`{{int64 .Response.Body.huge}} {{float64 "1.5"}} {{mulf 1e6 1e6}} {{ceil .Response.Body.ratio}}`, "123456789012345678901234567890 1.5 1000000000000 3"},
		{`{{add 1 .Response.Body.cursor}}`, "error: add: .Response.Body.cursor is a string, not a finite number"},
		{`{{div 1 0}}`, "error: div: division by zero"},
		{`{{mod 1 .Response.Body.nope}}`, "error: mod: division by zero"},
		{`{{printf "%.0f %d %s %v %05d %.2f %x" .Response.Body.big 1e6 7 1e21 42 2.5 255}}`, "1152922976252290817 1000000 7 1000000000000000000000 00042 2.50 ff"},
		{`{{printf "%q %t %3s|%x %d" "a" true "b" "c" .Response.Body.huge}}`, `"a" true   b|63 123456789012345678901234567890`},
		{`{{print 1e6 2 "a" 3}} {{toString 1e6}} {{quote 1e6}} {{cat 1e6 "a"}} {{join "," (list 1e6 nil 2)}} {{b64enc 12}}`, `1000000 2a3 1000000 "1000000" 1000000 a 1000000,2 MTI=`},
		{`{{toJson (fromJson "[123456789012345678901234567890,1e6,0.5]")}}`, "[123456789012345678901234567890,1000000,0.5]"},
		{`{{jq ".big + 1" .Response.Body}} {{jq ". * 2" (add .Response.Body.big 0)}} {{jq "2e6 / 2" 0}}`, "1152922976252290818 2305845952504581634 1000000"},
		{`{{'a'}} {{0x1e}} {{list 1e6 nil}}`, "97 30 [1000000,null]"},
	})
}

func TestBadInputGivesNoMadeUpValue(t *testing.T) {
	checkRenders(t, Text, sampleData(t), []renderCase{
		{`{{int "1,200"}}`, `error: int: "1,200" is a string, not a finite number`},
		{`{{atoi "soon"}}`, "error: not a finite number"},
		{`{{float64 "1,5"}}`, "error: not a finite number"},
		{`{{toDate "2006-01-02" .Response.Body.at}}`, "error: toDate: parsing time"},
		{`{{dateModify "-1d" .Window.Start}}`, `error: unknown unit "d"`},
		{`{{dateInZone "15" 0 "Eastern"}}`, `error: "Eastern" is not the name of a time zone`},
		{`{{b64dec "a-b"}}`, "error: illegal base64"},
		{`{{regexMatch "(" "a"}}`, "error: missing closing )"},
		{`{{(toDate "2006" (get_variable "unset")).IsZero}} {{int .Response.Body.nope}} {{b64dec "YQ=="}}`, "true 0 a"},
	})
}

func TestAFirstPollHasNoBadInput(t *testing.T) {
	for _, absent := range []string{
		`.Response.Body.x`, `(get_variable "x")`, `(.Response.Header.Get "X")`, `(.Request.URL.Query.Get "x")`, `(jq ".x" .Response.Body)`,
		`(last .Response.Body.x).y`, `(toString .Response.Body.x)`, `(printf "%v" .Response.Body.x)`, `(index .Response.Body "x")`,
	} {
		var cases []renderCase
		for text, want := range map[string]string{
			`{{int X}} {{int64 X}} {{atoi X}} {{float64 X}} {{X | int | add 1}}`:                  "0 0 0 0 1",
			`a{{b64dec X}}{{b32dec X}} {{regexMatch "^a" X}} {{b64dec X | fromJson | default 7}}`: "a false 7",
			`{{(toDate "2006" X).IsZero}} {{(toDate "2006" X | dateModify "1h").Hour}}`:           "true 1",
			`{{(mustToDate "2006" "2024" | dateModify X).Year}} {{dateInZone "15" 0 X}}`:          "2024 00",
			`{{dateModify "1h" .LastRequestTime | default "none"}}`:                               "none",
		} {
			cases = append(cases, renderCase{strings.NewReplacer(" X", " "+absent, "{X", "{"+absent).Replace(text), want})
		}
		checkRenders(t, Text, &Data{}, cases)
	}
}

func TestComparisons(t *testing.T) {
	checkRenders(t, Text, sampleData(t), []renderCase{
		{`{{with .Response.Body}}{{gt .million 0}} {{gt .million 0.0}} {{lt .ratio 3}} {{gt .huge .big}}{{end}}`, "true true true true"},
		{`{{eq 9007199254740993 9007199254740992.0}} {{eq (add 1 1) 2.0}} {{eq 3 1 2 3}} {{ne "a" "b"}}`, "false true true true"},
		{`{{with .Response.Body}}{{eq .nope 0}} {{eq .nope ""}} {{eq false .nope}} {{lt .nope 1}} {{le .nope .null}}{{end}}`, "true true true true true"},
		{`{{with .Response.Body}}{{eq .zero nil}} {{eq .null nil}} {{ne .none nil}} {{eq .none .nope}}{{end}}`, "false true true false"},
		{`{{lt .Window.Start .Window.End}} {{ge (parseDuration "1s") 0}} {{lt "a" "b"}}`, "true true true"},
		{`{{eq "1" 1}}`, "error: eq: cannot compare a string with a number"},
		{`{{lt true false}}`, "error: lt: cannot compare a boolean with a boolean"},
	})
}

func TestFunctions(t *testing.T) {
	checkRenders(t, Text, sampleData(t), []renderCase{
		{`{{(.Response.Body.at | mustToDate timeRFC3339 | mustDateModify "-1h").UTC.Format timeRFC3339}}`, "2031-04-05T03:07:08Z"},
		{`{{(.Window.Start.Add (parseDuration "90m")).Truncate (parseDuration "1h")}}`, "2031-04-05 07:00:00 +0000 UTC"},
		{`{{dateInZone "2006-01-02" 86400 "UTC"}} {{duration 90}} {{unixEpoch .LastRequestTime}}`, "1970-01-02 1m30s 1933135200"},
		{`{{date "2006" .Response.Body.at}}`, "error: date: .Response.Body.at is a string, not a time.Time"},
		{`{{parseDuration "soon"}}`, `error: invalid duration "soon"`},
		{`{{with .Response.Body}}{{has . "null"}} {{has . "nope"}} {{. | has "zero"}} {{has .cursor "a"}} {{has .nope "a"}}{{end}}`, "true false true false false"},
		{`{{has (add 1 1) (list 1 2)}} {{has "c" (splitList "," "a,b")}} {{has .Response.Header "link"}}`, "true false true"},
		{`{{with .Response.Body}}{{index .page "next-token"}} {{index .items 1 "who"}} {{(last .items).who}} {{get .page "size"}}{{end}}`, "t+1 bo bo 2"},
		{`{{dig "page" "size" 9 .Response.Body}} {{dig "cursor" "size" 9 .Response.Body}} {{dig "a" 9 .Item}}`, "2 9 9"},
		{`{{coalesce "" 0 "c"}} {{ternary "y" "n" .Response.Body.nope}} {{not .Response.Body.none}} {{default 1}}`, "c n true 1"},
		{`{{append .Response.Body.nope 1}} {{first (splitList "," "a,b")}} {{dict "a" 1 "b"}} {{html "<"}}{{js "'"}}`, `[1] a {"a":1,"b":""} &lt;\'`},
		{`{{toJson "<"}} {{toRawJson "<"}} {{toPrettyJson (list 1)}}`, "\"\\u003c\" \"<\" [\n  1\n]"},
		{`{{toJson (.Window.Start.AddDate 9000 0 0)}}`, "error: toJson: "},
		{`{{empty (fromJson "{")}}`, "true"},
		{`{{mustFromJson "{"}}`, "error: mustFromJson: unexpected EOF"},
		{`{{len 1}}`, "error: len: a number has no length"},
		{`{{substr 5 2 "abc"}}`, "error: line 1, column 3: "},
	})
}

func TestJQResults(t *testing.T) {
	const results = `{{with .Response.Body}}{{jq ".items[].who" . | toJson}} {{jq ".one.[] | {id}" . | toJson}} ` +
		`{{jq ".none[]" . | toJson}} {{jq ".page.size" . | toJson}} {{jq (print ".one" "[].id") . | toJson}}{{end}}`
	checkRenders(t, Text, sampleData(t), []renderCase{
		{results, `["ann","bo"] {"id":7} null 2 7`},
		{`{{jq ".\"X-Left\"[0]" .Response.Header}} {{jq "." .Request.URL | urlParse | pluck "host"}}`, `9 ["api.example"]`},
		{`{{jq ".cursor.a" .Response.Body}}`, "error: jq: expected an object"},
	})
	checkRenders(t, Out, sampleData(t), []renderCase{{results, `["ann","bo"] [{"id":7}] [] 2 [7]`}})
}

func TestLog(t *testing.T) {
	var messages []string
	compiled, err := Compile("key", `a{{log "page" .Response.Body.page 1e6}}{{logf "%d left\n" .Index}}b`,
		Options{Log: func(message string) { messages = append(messages, message) }})
	if err != nil {
		t.Fatal(err)
	}
	got, err := compiled.Render(t.Context(), sampleData(t), nil)
	want := []string{`page {"next-token":"t+1","size":2} 1000000`, "3 left"}
	if err != nil || got.Text != "ab" || !reflect.DeepEqual(messages, want) {
		t.Errorf("got %q, %v, and logged %q", got.Text, err, messages)
	}
}

func TestNextLink(t *testing.T) {
	for _, c := range []struct {
		headers []string
		want    string
	}{
		{nil, ""},
		{[]string{`</1>; rel="self"`, `</2>; rel="next"`}, "/2"},
		{[]string{`</1?f=a,b>; rel=prev,</2?f=a,b;c>;rel=next`}, "/2?f=a,b;c"},
		{[]string{`</2>; REL = "last Next"`}, "/2"},
		{[]string{`</1>; title="a, <b>; rel=next"; rel=prev, </2>; title="x;y"; rel="next"`}, "/2"},
		{[]string{`</1>; rel="next-archive"`}, ""},
	} {
		if got := NextLink(http.Header{"Link": c.headers}); got != c.want {
			t.Errorf("%q: got %q, want %q", c.headers, got, c.want)
		}
	}
}

// A recovered nil dereference is harmless in a test, but can be fatal inside Fluent Bit.
func TestNoFunctionDereferencesNil(t *testing.T) {
	operands := []string{".LastRequestTime", ".", "(list nil $)", `(dict "host" nil)`, `(dict "host" (list 1))`, `(dict "host" dict)`, `""`, "1"}
	data := &Data{Request: &Request{}}
	for name, f := range functions() {
		if strings.HasPrefix(name, "gen") || slices.Contains([]string{"bcrypt", "htpasswd", "derivePassword"}, name) {
			continue // slow, and none has a parameter of type any
		}
		for count := 1; count < len(f.params)+3; count++ {
			if f.checkCount(count) != nil {
				continue
			}
			for i := range len(operands) * len(operands) {
				leading, last := operands[i/len(operands)], operands[i%len(operands)]
				source := "{{" + name + strings.Repeat(" (or "+leading+")", count-1) + " " + last + "}}"
				got, err := mustCompile(t, Text, source).Render(t.Context(), data, nil)
				if err != nil {
					got.Text = err.Error()
				}
				if strings.Contains(got.Text, "nil pointer") || strings.Contains(got.Text, "<nil>") && name != "typeOf" {
					t.Errorf("%s: %s", source, got.Text)
				}
			}
		}
	}
}
