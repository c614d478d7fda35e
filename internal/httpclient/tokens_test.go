package httpclient

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// granting answers /token with a reply, and any other request with what it was signed with.
func granting(logins *atomic.Int32, reply string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/token" {
			say(w, strings.TrimSpace(r.Header.Get("Authorization")+r.Header.Get("X-Auth")+r.Header.Get("Cookie")+" "+r.URL.RawQuery))
			return
		}
		logins.Add(1)
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		say(w, reply)
	}
}

// wantLifetime checks that the first token is kept for 59 minutes, and for two more only if it has no end.
func wantLifetime(f *fixture, logins *atomic.Int32, signed string, anHour bool) {
	f.t.Helper()
	f.get("/", signed)
	time.Sleep(59 * time.Minute)
	f.get("/", signed)
	equal(f.t, "logins before the end", logins.Load(), 1)
	time.Sleep(2 * time.Minute)
	f.get("/", signed)
	equal(f.t, "renewed", logins.Load() == 2, anHour)
}

func TestExpiresInIsReadInAnySpelling(t *testing.T) {
	for expiry, anHour := range map[string]bool{ // the clock starts in 2000
		`3599.0`: true, `3.6e3`: true, `"3600"`: true, `" 3599.5"`: true, `"1h"`: true, `946688400`: true, `946688400000`: true,
		`"2000-01-01T01:00:00Z"`: true, `"2000-01-01 03:00:00.000+02:00"`: true, `"Sat, 01 Jan 2000 01:00:00 GMT"`: true,
		`null`: false, `0`: false, `-1`: false, `0.001`: false, `""`: false, `"never"`: false, `"NaN"`: false, `true`: false, `{}`: false,
		`1e300`: false, `9223372036854775807`: false, `99999999999999999999999`: false, `315360000`: false, `"1999-01-01"`: false,
	} {
		t.Run(expiry, func(t *testing.T) {
			var logins atomic.Int32
			inMemory(t, granting(&logins, `{"access_token": "t0ken", "expires_in": `+expiry+`}`), func(_ *testing.T, f *fixture) {
				f.useOAuth2("http://id.test/token")
				wantLifetime(f.start(), &logins, "Bearer t0ken", anHour)
			})
		})
	}
}

func TestAGrantIsReadWhateverItsContentType(t *testing.T) {
	for _, reply := range []string{
		"access_token=t0ken&token_type=bearer&expires_in=3600.0\n",
		"\uFEFF" + `{"access_token": "t0ken", "expires_in": 3600, "token_type": null, "refresh_token": false, "error": 0}`,
	} {
		for _, contentType := range []string{"application/json", "text/html", "text/plain", "application/x-www-form-urlencoded", ""} {
			var logins atomic.Int32
			inMemory(t, granting(&logins, reply, "Content-Type", contentType), func(_ *testing.T, f *fixture) {
				f.useOAuth2("http://id.test/token")
				wantLifetime(f.start(), &logins, "Bearer t0ken", true)
			})
		}
	}
}

func TestTheSchemeIsTheOneThatTheAPITakes(t *testing.T) {
	for _, c := range []struct {
		tokenType, scheme string
		calls             int32
	}{
		{"BearerToken", "Bearer", 2}, {"BEARER", "Bearer", 2}, {"bearer_token", "Bearer", 2}, {"Access Token", "Bearer", 2},
		{"urn:ietf:params:oauth:token-type:jwt", "Bearer", 2}, {"JWT", "Bearer", 3}, {"Token", "Token", 2},
	} {
		var calls atomic.Int32
		inMemory(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/token" {
				say(w, fmt.Sprintf(`{"access_token": "t0ken", "token_type": %q}`, c.tokenType))
				return
			}
			calls.Add(1)
			if r.Header.Get("Authorization") != c.scheme+" t0ken" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			say(w, bodyOf(r))
		}, func(t *testing.T, f *fixture) {
			f.useOAuth2("http://id.test/token")
			f.start().expect(f.request("/", "query"), 200, "query")
			f.get("/", "")
			equal(t, "calls for "+c.tokenType, calls.Load(), c.calls)
		})
	}
}

func TestATokenLoginFindsItsTokenAndSendsIt(t *testing.T) {
	const nested = `{"data": {"token": "` + canary + `", "ends": "2000-01-01T01:00:00Z"}}`
	for name, c := range map[string]struct {
		reply                    string
		header                   []string
		path, expiry, as, signed string
	}{
		"nested":    {nested, nil, ".data.token", ".data.ends", "", "Bearer " + canary},
		"a scheme":  {nested, nil, ".data.token", "3600", "authorization: Token", "Token " + canary},
		"no scheme": {nested, nil, ".data.token", ".data.absent", "X-Auth", canary},
		"a cookie":  {nested, nil, ".data.token", "", "Cookie: sid=", "sid=" + canary},
		"the query": {nested, nil, ".data.token", "", "?key", "key=" + canary},
		"a header":  {"", []string{"Authorization", "Bearer " + canary}, "$headers.authorization", "", "", "Bearer " + canary},
		"text":      {canary + "\n", nil, ".", "", "", "Bearer " + canary},
		"a form":    {"sid=" + canary, []string{"Content-Type", "application/x-www-form-urlencoded"}, ".sid", "", "", "Bearer " + canary},
		"XML":       {"<r><key>" + canary + "</key></r>", nil, `capture("<key>(?<k>[^<]+)").k`, "", "", "Bearer " + canary},
	} {
		t.Run(name, func(t *testing.T) {
			var logins atomic.Int32
			inMemory(t, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/token" {
					equal(t, "the login", r.Method+" "+r.Header.Get("Content-Type")+" "+bodyOf(r), `POST application/json {"password": "a\"b"}`)
				}
				granting(&logins, c.reply, c.header...)(w, r)
			}, func(t *testing.T, f *fixture) {
				f.setSecret("password", `a"b`)
				f.configure("auth_login_url", "http://id.test/token", "auth_login_body", `{"password": "{{secrets.password}}"}`,
					"auth_login_token_path", c.path, "auth_login_expiry_path", c.expiry, "auth_login_send_as", c.as)
				wantLifetime(f.start(), &logins, c.signed, c.expiry == ".data.ends" || c.expiry == "3600")
				equal(t, "masked", f.Secrets.Mask(canary), "***")
			})
		})
	}
}

func TestALoginWithoutTheTokenSaysWhatItHasAndShowsNoValue(t *testing.T) {
	inMemory(t, granting(new(atomic.Int32), `{"jwt": "`+canary+`", "ttl": 5}`), func(_ *testing.T, f *fixture) {
		f.configure("auth_login_url", "http://id.test/token", "auth_login_token_path", ".jwt.value")
		_ = f.start().fails(f.request("/", ""), "auth_login_token_path finds no token in a response with the members jwt, ttl: status 200")
	})
	inMemory(t, granting(new(atomic.Int32), `{"data": {"access_token": "`+canary+`"}}`), func(_ *testing.T, f *fixture) {
		f.useOAuth2("http://id.test/token")
		_ = f.start().fails(f.request("/", ""), "use auth_login_url")
	})
}

func TestFaultsInTheKeysOfATokenLogin(t *testing.T) {
	login := []string{"auth_login_url", "http://id.test/", "auth_login_token_path", ".token"}
	for want, keys := range map[string][]string{
		"auth_login_token_path: must be given": login[:2],
		"auth_login_url: must be given":        login[2:],
		"what comes before the token":          append([]string{"auth_login_send_as", "X-Auth: {{.Token}}"}, login...),
		"both set the Authorization header":    append([]string{"auth_bearer_token", canary}, login...),
	} {
		if err := newFixture(t, "http://api.test").parse(keys...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	must(t, newFixture(t, "http://api.test").parse(append(login, "auth_login_send_as", "X-Auth", "auth_bearer_token", canary)...))
}
