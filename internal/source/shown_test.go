package source_test

import (
	"strings"
	"testing"

	"http_loader/internal/source"
)

func TestMaskPositionShowsPagingTokensOnly(t *testing.T) {
	for _, position := range []string{
		``,
		`{"variables":{"token":"HIDDEN"},"lanes":[{"token":"a"},{"count":1e999,"token":"b"}]}`,
		`{"index":***,"lanes":[{"token":"a***"}]}`,
		`{ "lanes" : [ {"token" : "a"} ], "token":"HIDDEN"}`,
		`{"lanes":[{"token":"https://api.test/?page=2&sig=HIDDEN"}]}`,
		`{"lanes":[{"token":{"token":"a","password":"HIDDEN"}}]}`,
		`{"script":{"state":{"lanes":[{"token":"HIDDEN"}]}}}`,
		`{"index":?,"lanes":[{"token":"HIDDEN"}]}`,
		`{"lanes":[{"token":"a"},{`,
	} {
		if got, want := source.MaskPosition(position), strings.ReplaceAll(position, "HIDDEN", "***"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
