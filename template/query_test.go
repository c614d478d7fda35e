package template

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"testing"
)

func mustQuery(t testing.TB, source string) *Query {
	t.Helper()
	q, err := CompileQuery(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return q
}

func collect(q *Query, input any) (results []any, err error) {
	err = q.Run(context.Background(), input, func(v any) error {
		results = append(results, v)
		return nil
	})
	return results, err
}

func TestQueryGivesJSONValues(t *testing.T) {
	got, err := collect(mustQuery(t, `1.0, ("[2.50]" | fromjson), 18446744073709551616 - 18446744073709551615, nan, halt, 9`), nil)
	if want := []any{1, []any{2.5}, 1, nil}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, %v", got, err)
	}
	stop := errors.New("enough")
	if err := mustQuery(t, "repeat(1)").Run(t.Context(), nil, func(any) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("got %v, want the error of yield", err)
	}
	if _, err := CompileQuery("nope(1)"); err == nil {
		t.Error("an unknown function was accepted")
	}
}

func TestQueryPathAndEach(t *testing.T) {
	for source, want := range map[string]string{
		`.`: `path []`, `.a.b`: `path ["a" "b"]`, `."a.b"`: `path ["a.b"]`, `.["a"] | . | .b.["c"]`: `path ["a" "b" "c"]`,
		`.[]`: `each [] <nil>`, `.a.[] | .`: `each ["a"] <nil>`, `.a | .b[] | {id} | .id`: `each ["a" "b"] { id } | .id`,
		`.a[].b[0][] | .c, .d`: `each ["a"] . .b[0][] | .c, .d`, `.a[] | . as $x | $x`: `each ["a"] . as $x | $x`,
		`.a[] | def f: 1; f | f`: `each ["a"] def f: 1; f | f`,
		`.a[0]`:                  "", `.a?`: "", `.a[]?`: "", `."\(.k)"`: "", `.a[][.i]`: "", `.a[] as $x | .b`: "", `.a[], .b`: "",
		`def f: 1; .a[] | f`: "", `[.a[]]`: "", `.a[] // 1`: "", `.a[1:][]`: "",
	} {
		q, got := mustQuery(t, source), ""
		if path, ok := q.Path(); ok {
			got = fmt.Sprintf("path %q", path)
		}
		if path, rest, ok := q.Each(); ok && rest == nil {
			got += fmt.Sprintf("each %q <nil>", path)
		} else if ok {
			got += fmt.Sprintf("each %q %s", path, rest)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestQueryElementsAreThoseOfItsList(t *testing.T) {
	input := map[string]any{"a": []any{map[string]any{"n": 1, "l": []any{2, 3}}, map[string]any{"n": 4, "l": []any{}}}, "b": []any{5}}
	for source, streams := range map[string]bool{
		`.a | map(.n)`: true, `.a | map(select(.n > 1)) | map(.n, .l)`: true, `[.a[].l[]]`: true, `.a | [.[] | .l] | map(length)`: true,
		`.a | map(.n as $n | .l[] + $n)`: true,
		`.a`:                             false, `[]`: false, `[.a[], .b[]]`: false, `.a | map(.n) | sort`: false, `.a[] | .l | map(.)`: false,
		`. as $all | .a | map($all.b)`: false, `def map(f): [1]; .a | map(.n)`: false, `[.a[]][0]`: false, `.a | map(.n)?`: false,
	} {
		q := mustQuery(t, source)
		elements, ok := q.Elements()
		if ok != streams {
			t.Errorf("%s: %t, want %t", source, ok, streams)
		} else if ok {
			want, _ := q.First(t.Context(), input)
			if got, err := mustQuery(t, "["+elements.String()+"]").First(t.Context(), input); err != nil || Format(got) != Format(want) {
				t.Errorf("%s gives %v, and %s gives %v, %v", source, want, elements, got, err)
			}
		}
	}
}

func TestQueryIterates(t *testing.T) {
	for want, sources := range map[bool][]string{
		true: {
			`.a[]`, `..`, `.a, .b`, `range(3)`, `.a | to_entries[] | .key`, `{id: .a[]}`, `limit(2; .[])`, `"\(.[])"`, `[.a][]`,
			`.[] as $x | 1`, `if .a then .b[] end`, `def f: .[]; f`, `.a[]? // 1`, `try .[]`, `foreach .[] as $x (0; 1)`,
			`match("a"; "g")`, `.a = (1, 2)`, `-.[]`, `label $l | .[]`, `.[.k[]]`,
		},
		false: {
			`.`, `.a[0]`, `[.a[] | .b]`, `map(.a, .b)`, `reduce .[] as $x (0; . + $x)`, `first(.[])`, `select(.a)`, `.a[] |= 1`,
			`.a[].b = 1`, `del(.a, .b)`, `any(.[]; .)`, `{a, b}`, `match("a"; "i")`,
		},
	} {
		for _, source := range sources {
			if got := mustQuery(t, source).Iterates(); got != want {
				t.Errorf("%s: got %v", source, got)
			}
		}
	}
}

func TestQueryNeed(t *testing.T) {
	for source, want := range map[string]string{
		`.`:                             "whole",
		`1`:                             "{}",
		`.a.b`:                          "{a:{b:whole}}",
		`{id, "actor"}`:                 "{actor:whole id:whole}",
		`{a: .b.c}`:                     "{b:{c:whole}}",
		`(.a // .b).c`:                  "{a:{c:whole} b:{c:whole}}",
		`select(.x == 1) | .y`:          "{x:whole y:whole}",
		`.items | length > 0`:           "{items:length}",
		`.a != null and has("b")`:       "{a:{} b:{}}",
		`if .ok then .a else empty end`: "{a:whole ok:{}}",
		`.a[].b`:                        "{a:whole}",
		`.a | tojson`:                   "{a:whole}",
		`def length: .x; .a | length`:   "whole",
	} {
		if got := describeNeed(mustQuery(t, source).Need()); got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}
