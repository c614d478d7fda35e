package template

import (
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"http_loader/template/budget"
)

const (
	noMemory = "more than 192 MiB"
	noTime   = "which is its time limit"
	tooDeep  = "nested more than"
	tooLong  = "an integer has more than"
	// shared takes 40 lists, and as a tree has a million million values.
	shared = `(reduce range(40) as $i (1; [., .]))`
	deep   = `(reduce range(20000) as $i (1; [.]))`
)

func setTimeLimit(t *testing.T, limit time.Duration) {
	before := timeLimit.Base
	timeLimit.Base = limit
	t.Cleanup(func() { timeLimit.Base = before })
}

// wantStopped also fails the test if the heap has ever been large.
func wantStopped(t *testing.T, source string, err error, want string) {
	t.Helper()
	if !budget.Exceeded(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got %.200v, want it stopped with %q", source, err, want)
	}
	mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(mapped)
	if size := mapped[0].Value.Uint64() >> 20; size > 2000 {
		t.Fatalf("%s: %d MiB have been mapped", source, size)
	}
}

func runQuery(t *testing.T, source string, input any) (last any, err error) {
	t.Helper()
	q, err := CompileQuery(source)
	if err != nil {
		t.Fatal(err)
	}
	err = q.Run(t.Context(), input, func(result any) error {
		last = result
		return nil
	})
	return last, err
}

func renderOut(t *testing.T, source string, body any) (string, error) {
	t.Helper()
	result, err := mustCompile(t, Out, source).Render(t.Context(), &Data{Response: &Response{Body: body}}, nil)
	return result.Text, err
}

func TestAQueryThatTakesTooMuchMemoryIsStopped(t *testing.T) {
	setTimeLimit(t, time.Hour)
	for source, want := range map[string]string{
		`[recurse(.parent)]`:                            noMemory,
		`[range(1e10)]`:                                 noMemory,
		`def f: 1 + f; f`:                               noMemory,
		`[repeat("x" * 1e6)]`:                           noMemory,
		`[range(1e6)] | def f: .[] as $x | f; f`:        noMemory,
		`repeat(1)`:                                     noMemory,
		`"x" * 2e9`:                                     noMemory,
		`try (2e9 * "x") catch 1`:                       noMemory,
		`reduce range(99) as $i ("x"; . + .)`:           noMemory,
		`reduce range(99) as $i ("x"; "\(.)\(.)")`:      noMemory,
		`reduce range(99) as $i ([1]; . += .)`:          noMemory,
		`reduce range(99) as $i ([1]; [., .] | add)`:    noMemory,
		`null | .[5e8] = 1`:                             noMemory,
		`.a[5e8] |= 1`:                                  noMemory,
		`null | pick(.[5e8])`:                           noMemory,
		`"x" * 1e8 | explode`:                           noMemory,
		`"x" * 1e8 | . / ""`:                            noMemory,
		`"x" * 1e8 | indices("x")`:                      noMemory,
		`"x" * 1e6 | [match(""; "g")]`:                  noMemory,
		`"[" + "{}," * 1e7 + "1]" | fromjson`:           noMemory,
		`"\u0000" * 1e8 | tojson`:                       noMemory,
		`0 | strftime("%1024Y" * 1e6)`:                  noMemory,
		`[range(1e5) | ""] | join("x" * 1e5)`:           noMemory,
		`[[range(1e5)], (range(1e5) | [])] | transpose`: noMemory,
		shared:                   noMemory,
		shared + ` | tojson`:     noMemory,
		shared + ` | @base64`:    noMemory,
		shared + ` | flatten`:    noMemory,
		shared + ` | . == .`:     noMemory,
		shared + ` | sort_by(.)`: noMemory,
		shared + ` | del(.[0])`:  noMemory,
		shared + ` | error`:      noMemory,
		`reduce range(40) as $i ({}; {a: ., b: .}) | . * .`: noMemory,
		deep + ` | tostring`:                    tooDeep,
		deep + ` | contains(.)`:                 tooDeep,
		`null | setpath([range(1e5) | "a"]; 1)`: tooDeep,
		`reduce range(99) as $i (3; . * .)`:     tooLong,
	} {
		_, err := runQuery(t, source, map[string]any{"id": 1})
		wantStopped(t, source, err, want)
	}
}

func TestATemplateThatTakesTooMuchMemoryIsStopped(t *testing.T) {
	setTimeLimit(t, time.Hour)
	const large, twice = `{{$s := repeat 1000000 "x"}}`, `{{$l := list 1}}{{range 40}}{{$l = list $l $l}}{{end}}`
	for source, want := range map[string]string{
		`{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}`:                        noMemory,
		`{{$s := "x"}}{{range 99}}{{$s = printf "%s%s" $s $s}}{{end}}`:                noMemory,
		`{{$s := "x"}}{{range 99}}{{$s = b64enc $s}}{{end}}`:                          noMemory,
		`{{$l := list 1}}{{range 99}}{{$l = concat $l $l}}{{end}}`:                    noMemory,
		`{{$l := list}}{{range 99999}}{{$l = append $l (repeat 9999999 "x")}}{{end}}`: noMemory,
		large + `{{range 9999}}{{$s}}{{end}}`:                                         noMemory,
		large + `{{replace "x" $s $s}}`:                                               noMemory,
		large + `{{regexReplaceAll "." $s $s}}`:                                       noMemory,
		large + `{{wrapWith 1 $s $s}}`:                                                noMemory,
		large + `{{join $s (until 99999)}}`:                                           noMemory,
		large + `{{printf (repeat 99999 "%[1]s") $s}}`:                                noMemory,
		`{{printf (repeat 99999 "%999999[1]d") 1}}`:                                   noMemory,
		`{{split "" (repeat 16000000 "x")}}`:                                          noMemory,
		`{{fromJson (repeat 5000000 "{},")}}`:                                         noMemory,
		`{{jq "[repeat(1)]" 1}}`:                                                      noMemory,
		twice + `{{$l}}`:                                                              noMemory,
		twice + `{{toJson $l}}`:                                                       noMemory,
		twice + `{{upper $l}}`:                                                        noMemory,
		twice + `{{deepCopy $l}}`:                                                     noMemory,
		twice + `{{dict $l 1}}`:                                                       noMemory,
		twice + `{{set_variable "l" $l}}`:                                             noMemory,
		twice + `{{jq "." $l}}`:                                                       noMemory,
		`{{$l := list}}{{range 20000}}{{$l = chunk 1 (list $l)}}{{end}}{{toJson $l}}`: tooDeep,
		`{{$_ := set .Response.Body "all" .}}{{.}}`:                                   tooDeep,
		`{{$n := 3}}{{range 99}}{{$n = mul $n $n}}{{end}}`:                            tooLong,
	} {
		_, err := renderOut(t, source, map[string]any{"id": 1})
		wantStopped(t, source, err, want)
	}
}

func TestWhatRunsTooLongIsStopped(t *testing.T) {
	setTimeLimit(t, 100*time.Millisecond)
	for _, source := range []string{
		`last(repeat(1))`, `def f: f; f`, `until(false; try error catch .)`, `repeat(empty), 1`, `[range(1e5)] | . - .`, `jn(2e9; 2e9)`,
	} {
		_, err := runQuery(t, source, nil)
		wantStopped(t, source, err, noTime)
	}
	for _, source := range []string{
		`{{range 99999999999}}{{end}}`,
		`{{range 999999}}{{range 999999}}{{end}}{{end}}`,
		`{{define "r"}}{{if lt . 99}}{{template "r" add1 .}}{{template "r" add1 .}}{{end}}{{end}}{{template "r" 0}}`,
		`{{range 999999}}{{$_ := jq "last(range(999))" 1}}{{end}}`,
		`{{$x := .Index}}{{range 99999999999}}{{$x = index $x $x}}{{end}}`,
		`{{uniq (until 999999)}}`,
	} {
		_, err := renderOut(t, source, nil)
		wantStopped(t, source, err, noTime)
	}
}

func TestGarbageIsNotHeldAgainstAQuery(t *testing.T) {
	setTimeLimit(t, time.Hour)
	if got, err := runQuery(t, `reduce range(600) as $i (0; . + ("x" * 1e6 | utf8bytelength))`, nil); got != 600_000_000 {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestTheLimitsGrowWithTheInput(t *testing.T) {
	setTimeLimit(t, time.Nanosecond)
	body := strings.Repeat("x", 100<<20)
	if got, err := runQuery(t, `. * 3 | utf8bytelength`, body); got != 300<<20 {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := renderOut(t, `{{len (print .Response.Body .Response.Body)}}`, body); got != "209715200" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestAComputedQueryHasALimit(t *testing.T) {
	_, err := renderOut(t, `{{jq .Response.Body 1}}`, strings.Repeat("[", 1<<20))
	if err == nil || !strings.Contains(err.Error(), "longer than 64 KiB") {
		t.Errorf("got %v", err)
	}
}
