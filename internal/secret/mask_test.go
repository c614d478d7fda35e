package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func setOf(name, value string) *Set {
	s := NewSet("")
	s.Add(name, value)
	return s
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func TestMaskKnowsEverySpelling(t *testing.T) {
	s := setOf("key", `s3 "cr/t&+?`)
	for _, spelling := range []string{
		`s3 "cr/t&+?`, `s3+%22cr%2Ft%26%2B%3F`, `s3%20%22cr%2Ft%26%2B%3F`, `s3%20%22cr%2Ft&+%3F`,
		`s3 \"cr/t\u0026+?`, `s3 \"cr/t&+?`, `s3 \"cr\/t&+?`, `s3 &#34;cr/t&amp;+?`,
	} {
		equal(t, spelling, s.Mask("a"+spelling+"b "+spelling), "a***b ***")
	}
	equal(t, "other text", s.Contains("s3 and more"), false)
}

func TestMaskFindsASecretInsideBase64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[ -~]{8,40}`).Draw(t, "secret")
		text := rapid.String().Draw(t, "before") + value + rapid.String().Draw(t, "after")
		encoding := rapid.SampledFrom([]*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}).Draw(t, "encoding")
		if encoded := encoding.EncodeToString([]byte(text)); !setOf("key", value).Contains(encoded) {
			t.Fatalf("not found in %s", encoded)
		}
	})
}

func TestAShortSecretCountsOnlyAsAWord(t *testing.T) {
	s := setOf("pin", "4711")
	s.Add("too short", "id")
	for text, want := range map[string]string{
		"pin=4711&id=147110":         "pin=***&id=147110",
		"next=pin%3D4711":            "next=pin%3D***",
		`"wrong\n4711 x\u003d4711"`:  `"wrong\n*** x\u003d***"`,
		"a4711 4711b 47114711 (4711": "a4711 4711b 47114711 (***",
	} {
		equal(t, text, s.Mask(text), want)
	}
}

func TestTheLongerOfTwoSecretsIsHiddenWhole(t *testing.T) {
	s := setOf("part", "abcdefgh")
	s.Add("whole", "abcdefgh-and-more")
	equal(t, "masked", s.Mask("abcdefgh-and-more abcdefgh"), "*** ***")
}

func TestRecentValuesOfANameStayHidden(t *testing.T) {
	s := NewSet("")
	for _, value := range []string{"token-1", "token-2", "token-3", "token-4", "token-4"} {
		s.Add("token", value)
	}
	equal(t, "masked", s.Mask("token-1 token-2 token-3 token-4"), "token-1 *** *** ***")
	for _, value := range []string{"token-3", "token-4", "token-3"} {
		s.Add("token", value)
	}
	equal(t, "after known ones came again", s.Mask("token-2 token-3 token-4"), "*** *** ***")
}

func TestSealedTextTakesThePresentValue(t *testing.T) {
	const link = `{"next":"/logs?key=old%2Bvalue","key":"old+value"}`
	sealed := setOf("key", "old+value").Seal(link)
	equal(t, "sealed text holds the secret", strings.Contains(sealed, "old"), false)
	equal(t, "same", setOf("key", "old+value").Unseal(sealed), link)
	equal(t, "rotated", setOf("key", `new"value`).Unseal(sealed), `{"next":"/logs?key=new%22value","key":"new\"value"}`)
	equal(t, "unknown", NewSet("").Unseal(sealed), `{"next":"/logs?key=***","key":"***"}`)
}

func TestUnsealUndoesSeal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-z]{4}[ -~]{4,20}`).Draw(t, "secret")
		want := value + " " + url.QueryEscape(value) + rapid.String().Draw(t, "more")
		text, _ := json.Marshal(want)
		s := setOf("key", value)
		sealed := s.Seal(string(text))
		var got string
		if err := json.Unmarshal([]byte(s.Unseal(sealed)), &got); err != nil || got != want || s.Contains(sealed) {
			t.Fatalf("%s was sealed as %q and came back as %q, %v", text, sealed, got, err)
		}
	})
}

func TestLoggerMasksMessagesAndAttributes(t *testing.T) {
	var out bytes.Buffer
	log := setOf("key", "hunter2!").Logger(slog.New(slog.NewTextHandler(&out, nil)))
	log.Debug("below the level")
	log.With("a", "hunter2!").WithGroup("g").Info("got hunter2!", "err", errors.New("hunter2!:bad"))
	_, line, _ := strings.Cut(out.String(), " ")
	equal(t, "line", line, `level=INFO msg="got ***" a=*** g.err=***:bad`+"\n")
}
