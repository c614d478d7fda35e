package secret

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func setOfQuery(query string) *Set {
	s := NewSet("")
	s.AddRequest("request", &url.URL{RawQuery: query}, nil, nil)
	s.Settle()
	return s
}

func TestASettingUnderACredentialsNameLeavesThePositionAlone(t *testing.T) {
	const position = `{"resting":true,"index":100,"token":"/?offset=100&all=true"}`
	before := setOfQuery("include_sessions=true&max_tokens=100")
	before.AddRequest("request", nil, http.Header{"Cookie": {"consent=true; rows=100"}, "X-Session-Timeout": {"100"}}, nil)
	equal(t, "masked", before.Mask(position), position)
	equal(t, "after an edit", setOfQuery("include_sessions=false&max_tokens=500").Unseal(before.Seal(position)), position)
	equal(t, "a short credential", setOfQuery("token=4711&pwd=1234").Mask("4711 1234"), "*** ***")
}

func TestASettingThatWasSealedIsPutBack(t *testing.T) {
	const sealed = "{\"resting\":\x010 request query include_sessions\x01,\"index\":\x010 request query max_tokens\x01}"
	equal(t, "unsealed", setOfQuery("include_sessions=true&max_tokens=100").Unseal(sealed), `{"resting":true,"index":100}`)
}

func TestRotatingAShortSecretLeavesNumbersAlone(t *testing.T) {
	sealed := setOf("pin", "4711").Seal(`{"a\"":4711,"url":"/?pin=4711\\","b":[4711]}`)
	equal(t, "unsealed", setOf("pin", "1234").Unseal(sealed), `{"a\"":4711,"url":"/?pin=1234\\","b":[4711]}`)
}

func TestNamesThatAServerPicksAreBounded(t *testing.T) {
	s := setOf("key", "of-the-config")
	s.Settle()
	s.Add("cookie sid", "of-the-login")
	for i := range 200 {
		s.Add(fmt.Sprint("cookie nonce.", i), fmt.Sprintf("nonce-%03d", i))
	}
	equal(t, "masked", s.Mask("of-the-config of-the-login nonce-100 nonce-199"), "*** *** nonce-100 ***")
}

func TestWhatIsLearntLaterIsNeverSealed(t *testing.T) {
	s := NewSet("")
	s.Settle()
	s.Add("cookie sid", "session-1")
	s.Settle()
	equal(t, "sealed", s.Seal(`"/;sid=session-1"`), `"/;sid=session-1"`)
}

func TestASecretThatComesBackAsACookieIsStillSealed(t *testing.T) {
	s := setOf("secrets.key", "of-the-config")
	s.Settle()
	s.Add("cookie key", "of-the-config")
	equal(t, "in clear", strings.Contains(s.Seal(`"/?key=of-the-config"`), "of-the-config"), false)
}
