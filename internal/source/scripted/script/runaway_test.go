package script

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"runtime/metrics"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"http_loader/template/budget"
)

func running(t testing.TB, statements string) *Program {
	t.Helper()
	return evaluating(t, "await (async () => { "+statements+" })()")
}

func TestAHookThatTakesTooMuchMemoryIsStopped(t *testing.T) {
	const (
		noMemory = "more than 192 MiB"
		tooDeep  = "more than 2000 deep"
		large    = `const s = "x".repeat(1e6); `
		shared   = `let a = ["x".repeat(999)]; for (let i = 0; i < 40; i++) a = [a, a]; `
		wide     = `const row = Array(1e5).fill(0), a = Array(1e5).fill(row); `
		deep     = `let a = []; for (let i = 0; i < 1e5; i++) a = [a]; `
	)
	for statements, want := range map[string]string{
		`"x".repeat(4e9)`: noMemory,
		`try { "x".padStart(4e9) } catch {} return 1`:                noMemory,
		`"x".padEnd(4e9).catch(() => 1)`:                             noMemory,
		`let s = "x"; for (;;) s += s`:                               noMemory,
		"let s = 'x'; for (;;) s = `${s}${s}`":                       noMemory,
		`let s = "x"; for (;;) s = s.concat(s)`:                      noMemory,
		`let s = "x"; for (;;) s = [s, s].join()`:                    noMemory,
		`let a = [1]; for (;;) a = a.concat(a)`:                      noMemory,
		`let a = [1]; for (;;) a = [...a, ...a]`:                     noMemory,
		`for (const all = [];;) all.push(new ArrayBuffer(1e6))`:      noMemory,
		`for (const all = [];;) all.push({})`:                        noMemory,
		`eval("for (const a = [];;) a.push('x'.repeat(1e6))")`:       noMemory,
		`Array(4e9).fill(0)`:                                         noMemory,
		`Array(4e9).join("x")`:                                       noMemory,
		`String(Array(4e9))`:                                         noMemory,
		`[...Array(4e9)]`:                                            noMemory,
		`const a = []; a.length = 4e9; a.sort()`:                     noMemory,
		`Array.from({length: 4e9})`:                                  noMemory,
		`Math.max.apply(null, {length: 4e9})`:                        noMemory,
		`String.raw({raw: {length: 4e9}})`:                           noMemory,
		`new ArrayBuffer(4e10)`:                                      noMemory,
		`new Float64Array(4e9)`:                                      noMemory,
		`new (new Uint8Array(1).constructor)({length: 4e9})`:         noMemory,
		`Uint8Array.from({length: 4e9})`:                             noMemory,
		`[...new Uint8Array(1e8)]`:                                   noMemory,
		`new Uint8Array(1e6).join("x".repeat(1e6))`:                  noMemory,
		`Object.keys("x".repeat(1e8))`:                               noMemory,
		`"x".repeat(1e8).split("")`:                                  noMemory,
		`[..."x".repeat(1e8)]`:                                       noMemory,
		large + `Array(1e5).fill(s).join()`:                          noMemory,
		large + `s.replaceAll("x", s)`:                               noMemory,
		large + `s.replace(/x/g, s)`:                                 noMemory,
		large + `s.replace(/(?:)/g, "$'")`:                           noMemory,
		large + `s.slice(0, 1e4).replace(/x/g, () => s)`:             noMemory,
		shared + `JSON.stringify(a)`:                                 noMemory,
		shared + `JSON.stringify(a, ["x"])`:                          noMemory,
		shared + `String(a)`:                                         noMemory,
		wide + `a.flat()`:                                            noMemory,
		wide + `a.flatMap(row => row)`:                               noMemory,
		`JSON.stringify(Array(4e9))`:                                 noMemory,
		deep + `JSON.stringify(a)`:                                   tooDeep,
		deep + `String(a)`:                                           tooDeep,
		deep + `a.flat(Infinity)`:                                    tooDeep,
		`String({toString: "".trim})`:                                tooDeep,
		`const o = {}; o.valueOf = Math.abs.bind(null, o); +o`:       tooDeep,
		`const o = {}; o.toString = String.bind(null, o); String(o)`: tooDeep,
		`JSON.stringify({toJSON: Date.prototype.toJSON, toISOString: Date.prototype.toJSON})`: tooDeep,
		`const r = /x/; String(Object.defineProperty(r, "source", {value: r}))`:               tooDeep,
		`const r = /x/; r.exec = r[Symbol.match]; r.test("x")`:                                tooDeep,
		`({then: Promise.prototype.catch}).then()`:                                            tooDeep,
		`({next: Iterator.prototype.toArray}).next()`:                                         tooDeep,
		`7n ** 9999999999n`:            "the exponent of a BigInt",
		`for (let n = 3n;;) n *= n`:    "an integer has more than",
		`for (let n = 3n;;) n **= 2n`:  "an integer has more than",
		`BigInt.asUintN(4e10, -1n)`:    "an integer has more than",
		`new RegExp("(".repeat(1e7))`:  "it compiles a text of more than",
		`"x".match("(".repeat(1e7))`:   "it compiles a text of more than",
		`eval("1" + "+1".repeat(1e7))`: "it compiles a text of more than",
	} {
		_, err := running(t, statements).eventOf(t.Context(), "{}")
		if !budget.Exceeded(err) || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "key script: ") {
			t.Errorf("%s: got %.200v, want it stopped with %q", statements, err, want)
		}
		mapped := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
		metrics.Read(mapped)
		if size := mapped[0].Value.Uint64() >> 20; size > 2000 {
			t.Fatalf("%s: %d MiB have been mapped", statements, size)
		}
	}
}

func TestGuardsChangeNoResult(t *testing.T) {
	const lines = `const s = "ab\n".repeat(1e5); `
	for statements, want := range map[string]string{
		`return (function () { "use strict"; return typeof this })()`:                                                                                `"undefined"`,
		`let n = 0; outer: for (const a of [1, 2]) for (;;) { n += a; continue outer } return n`:                                                     `3`,
		`var a = 1 + 2, [b = a * 2] = []; a **= 2; return [a, b, 2n ** 64n, 1 << 3]`:                                                                 `[9,6,18446744073709551616,8]`,
		"return [`${1}${'a'}`, String.raw`\\n${2}`]":                                                                                                 `["1a","\\n2"]`,
		`const local = 1; return [eval("local"), Function("return 2")(), RegExp(...["a"]).source]`:                                                   `[1,2,"a"]`,
		`return JSON.stringify({b: 1, a: [{b: 2, c: 3}], c: 4}, ["a", "b"])`:                                                                         `"{\"a\":[{\"b\":2}],\"b\":1}"`,
		`return JSON.stringify({a: new Date(0), b: 1}, (k, v) => k === "b" ? undefined : v, 1)`:                                                      `"{\n \"a\": \"1970-01-01T00:00:00.000Z\"\n}"`,
		`return [[1, [2, [3]]].flat(), [1, 2].flatMap(n => [n, n]), "aXb".replace(/x/i, m => m + m)]`:                                                `[[1,2,[3]],[1,1,2,2],"aXXb"]`,
		`const u = Uint8Array.from([1, 2]); return [u instanceof Uint8Array, [...u.map(n => n * 2)], u.join("-"), new Uint16Array(u.buffer).length]`: `[true,[2,4],"1-2",1]`,
		lines + `return [s.split(/\n/).length, s.replace(/a|/g, "").length, s.match(/b/g).length]`:                                                   `[100001,200000,100000]`,
		`let n = 0; for (let i = 0; i < 600; i++) n += "x".repeat(1e6).length; return n`:                                                             `600000000`,
		`function f(a, b) { "use strict"; return [this, a, b] } const g = f.bind(1, 2); return [g(3), g.length, g.name]`:                             `[[1,2,3],1,"bound f"]`,
		`class A { constructor(n) { this.n = n } } const B = A.bind(null, 7), b = new B; return [b.n, b instanceof A, b instanceof B]`:               `[7,true,true]`,
		`const a = []; a[1e9] = 1; return Object.keys(a)`:                                                                                            `["1000000000"]`,
	} {
		if got, err := running(t, statements).eventOf(t.Context(), "{}"); got != want {
			t.Errorf("%s gives %s, %v; want %s", statements, got, err, want)
		}
	}
}

func TestTheMemoryOfAHookGrowsWithTheBody(t *testing.T) {
	body := `"` + strings.Repeat("x", 8<<20) + `"`
	if got, err := running(t, `return b.repeat(20).length`).eventOf(t.Context(), body); got != "167772160" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWaitingForFetchIsNotRunTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := Context{Send: func(context.Context, *Request) (*http.Response, error) {
			time.Sleep(time.Second)
			return &http.Response{Body: io.NopCloser(strings.NewReader("")), Request: &http.Request{URL: &url.URL{}}}, nil
		}}
		call := func(loop string) error {
			p := load(t, "async function getAuth() { "+loop+" await fetch('/') }")
			p.Timeout, p.Fetch = 5*time.Second, true
			_, err := p.GetAuth(t.Context(), slow)
			if p.stray != nil {
				<-p.stray
			}
			return err
		}
		if err := call("for (let i = 0; i < 60; i++)"); err != nil {
			t.Error(err)
		}
		wantError(t, call("for (;;)"), "it was stopped after 5s")
	})
}
