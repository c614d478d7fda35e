package template

import (
	"errors"
	"net/http"
	"strings"
	"testing"
)

func TestAQueryReadsHeadersAndLinks(t *testing.T) {
	header := http.Header{"X-Next": {"b", "c"}, "Link": {`</2>; rel="Next last"`, `</3>; rel=next`}}
	for source, want := range map[string]string{
		`$headers["x-next"]`: "b", `$links.next`: "/2", `.next // $links.last + $headers."x-next"`: "/2b", `$headers.absent == null`: "true",
		`$headers | has("x-next")`: "true", `$links.next | test("2")`: "true",
	} {
		q := mustQuery(t, source)
		if got, err := q.FirstOfResponse(t.Context(), nil, header); err != nil || Format(got) != want {
			t.Errorf("%s: got %v, %v", source, got, err)
		}
		if !q.ReadsResponse() || (q.Need() != nil) != strings.HasPrefix(source, ".next") {
			t.Errorf("%s: reads the response %v, and needs %s", source, q.ReadsResponse(), describeNeed(q.Need()))
		}
		if _, err := q.First(t.Context(), nil); !errors.Is(err, ErrNoResponse) {
			t.Errorf("%s without a response: got %v", source, err)
		}
	}
	for _, source := range []string{`.headers`, `"$headers"`, `.a as $links | $links`} {
		if mustQuery(t, source).ReadsResponse() {
			t.Errorf("%s reads the response", source)
		}
	}
	if _, err := CompileQuery(`$headers.a + $other`); err == nil {
		t.Error("an unknown variable was accepted")
	}
}

func TestQueryIsLookup(t *testing.T) {
	for want, sources := range map[bool][]string{
		true:  {`.next`, `.meta | .next?`, `$headers["x-next"] // .next // ""`, `($links.next // empty)`, `.more // false`},
		false: {`.items[-1].id`, `.next // "start"`, `.next | tostring`, `.page < .pages`, `length`, `.[]`},
	} {
		for _, source := range sources {
			if got := mustQuery(t, source).IsLookup(); got != want {
				t.Errorf("%s: got %v", source, got)
			}
		}
	}
}
