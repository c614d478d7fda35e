package decode

import "testing"

func TestAnEditCopiesTheOtherMembers(t *testing.T) {
	const body = `[{"z":1.50, "key":"b", "\u0061":{"b":1,"c":[2]}, "on":false}]`
	for _, c := range [][2]string{
		{`del(.a)`, `{"z":1.50,"key":"b","on":false}`},
		{`del(.z, .key, .a, .on)`, `{}`},
		{`.copy = .a | del(.a, .key)`, `{"z":1.50,"on":false,"copy":{"b":1,"c":[2]}}`},
		{`if .on then del(.a) end`, `{"z":1.50,"key":"b","on":false,"a":{"b":1,"c":[2]}}`},
		{`del(.a[.key])`, `{"z":1.50,"key":"b","on":false,"a":{"c":[2]}}`},
		{`del(.a, .z) + {n: (1, 2)}`, `{"key":"b","on":false,"n":1} {"key":"b","on":false,"n":2}`},
	} {
		got, err := lines(t, newReader(".[] | "+c[0]), "application/json", body)
		must(err)
		equal(t, got, c[1])
	}
}
