package template

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"testing"

	"pgregory.net/rapid"
)

// TestMain makes the property tests repeatable. RAPID_SEED and flags on the command line still win.
func TestMain(m *testing.M) {
	seed := cmp.Or(os.Getenv("RAPID_SEED"), "1")
	checks := cmp.Or(os.Getenv("RAPID_CHECKS"), "3000")
	for name, setting := range map[string]string{"rapid.seed": seed, "rapid.checks": checks, "rapid.nofailfile": "true"} {
		if err := flag.Set(name, setting); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// prune keeps the least that a Need allows.
func prune(v any, need *Need) any {
	if need == nil {
		return nil
	}
	if need.Depth == Whole {
		return v
	}
	switch x := v.(type) {
	case []any:
		return make([]any, []int{None: 0, Truth: min(len(x), 1), Length: len(x)}[need.Depth])
	case map[string]any:
		object := map[string]any{}
		for key, member := range x {
			if below, ok := need.Keys[key]; ok || need.Depth == Length {
				object[key] = prune(member, below)
			}
		}
		if need.Depth == Truth && len(object) == 0 {
			for key := range x {
				return map[string]any{key: nil}
			}
		}
		return object
	}
	return v
}

func drawJSON(t *rapid.T, depth int) any {
	switch shape := rapid.IntRange(0, 5).Draw(t, "shape"); {
	case depth == 0 || shape == 5:
		return rapid.SampledFrom([]any{nil, true, false, 0, 1, 2.5, "", "a"}).Draw(t, "scalar")
	case shape == 4:
		list := make([]any, rapid.IntRange(0, 3).Draw(t, "length"))
		for i := range list {
			list[i] = drawJSON(t, depth-1)
		}
		return list
	}
	object := map[string]any{}
	for _, key := range []string{"a", "b", "c"} {
		if rapid.IntRange(0, 3).Draw(t, "absent") < 3 {
			object[key] = drawJSON(t, depth-1)
		}
	}
	return object
}

// grammar has the productions of each <symbol>. Only the first two are used once the depth is
// spent, so those must lead to an end.
var grammar = map[string][]string{
	"<key>": {"a", "b", "c"},
	"<jq>": {
		".<key>", ".", ".<key>.<key>", `.["<key>"]?`, ".[]", ".[0]", ".[<jq>]", ".<key>[<jq>]?", ".[1:]", "(<jq>).<key>",
		"(<jq> | <jq>)", "(<jq>, <jq>)", "(<jq> // <jq>)", "(<jq> == <jq>)", "(<jq> != null)", "(<jq> + <jq>)", "(<jq> and <jq>)",
		"[<jq>]", "{<key>, k: <jq>}", "{(<jq> | tojson): 1}", "select(<jq>)", "length", "keys", "type", "not", "empty", "1",
		"(<jq> | length)", `has("<key>")`, "has(0)", "map(<jq>)", `"\(<jq>)"`, "@json", "(-(<jq>))", "(try <jq>)", "(try <jq> catch .)",
		"if <jq> then <jq> end", "if <jq> then <jq> elif <jq> then <jq> else <jq> end", "(<jq> as $v | [$v, <jq>])",
		"(<jq> as {a: $v} | {$v})", "(.<key> = <jq>)", "del(<jq>)", "(def length: .<key>; <jq>)",
	},
	"<value>": {
		"$v.<key>", "$.Response.Body.<key>", "$v", "$w", ".", "$.Response.Body", "(<value>).<key>", "(or <value> <value>)",
		"(and <value> <value>)", "(<value> | default <value>)", "(coalesce <value> <value>)", "(ternary <value> <value> <value>)",
		"(len <value>)", "(empty <value>)", "(not <value>)", "(all <value> <value>)", `(index <value> "<key>" "<key>")`,
		`(index <value> "<key>" 0)`, "(index <value> <value>)", `(get <value> "<key>")`, `(has <value> "<key>")`,
		`(has "<key>" <value>)`, `(hasKey <value> "<key>")`, `(dig "<key>" "<key>" <value> <value>)`, "(eq <value> <value>)",
		"(jq `<jq>` <value>)", "(list <value>)", `(unset <value> "<key>")`, `(set <value> "<key>" 1)`, `((<value>).<key> 1)`,
	},
	"<text>": {
		"{{<value>}}", "{{if <value>}}y{{else}}n{{end}}", "<text>,<text>", "{{with <value>}}<text>{{else}}<text>{{end}}",
		"{{with $v := <value>}}<text>{{else}}<text>{{end}}<text>", "{{range <value>}}<text>{{end}}",
		"{{range $v, $w = <value>}}<text>{{end}}<text>", "{{$w := <value>}}<text>", "{{if <value>}}{{$v = <value>}}{{end}}<text>",
		"{{range 2}}<text>{{$w = <value>}}{{end}}", `{{template "t" <value>}}`,
	},
}

var symbol = regexp.MustCompile(`<[a-z]+>`)

func drawSource(t *rapid.T, text string, depth int) string {
	return symbol.ReplaceAllStringFunc(text, func(name string) string {
		productions := grammar[name]
		if depth <= 0 {
			productions = productions[:2]
		}
		return drawSource(t, rapid.SampledFrom(productions).Draw(t, name), depth-1)
	})
}

func TestReadsIsSound(t *testing.T) {
	const frame = `{{define "t"}}{{.a}}{{end}}{{$v := .Response.Body}}{{$w := $v.a}}{{with $v.b}}<text>{{end}}{{range 1}}<text>{{end}}`
	rapid.Check(t, func(t *rapid.T) {
		source, body := drawSource(t, frame, 3), drawJSON(t, 3)
		compiled, err := Compile("key", source, Options{})
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		render := func(body any) string {
			result, err := compiled.Render(t.Context(), &Data{Response: &Response{Body: body}}, nil)
			return fmt.Sprint(result, err != nil)
		}
		pruned := prune(body, compiled.Reads().Body)
		if got, want := render(pruned), render(body); got != want {
			t.Fatalf("%s\non %s gives %s\non %s gives %s", source, Format(body), want, Format(pruned), got)
		}
	})
}

func TestQueryAnalysisIsSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, input := drawSource(t, "<jq> | <jq>", 2), drawJSON(t, 3)
		q, err := CompileQuery(source)
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		pruned := prune(input, q.Need())
		want, wantErr := collect(q, input)
		got, gotErr := collect(q, pruned)
		if !reflect.DeepEqual(got, want) || (gotErr == nil) != (wantErr == nil) {
			t.Fatalf("%s\non %s gives %v, %v\non %s gives %v, %v", source, Format(input), want, wantErr, Format(pruned), got, gotErr)
		}
		if len(want) > 1 && !q.Iterates() {
			t.Fatalf("%s gives %v without iterating", source, want)
		}
	})
}
