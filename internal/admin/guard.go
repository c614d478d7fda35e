package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/secret"
)

// guard keeps other sites out. A browser lets any page send requests to loopback, and a page whose name
// has been pointed there can also read the answers. A token stops both, whatever the Host.
func guard(token secret.Text, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case !token.IsSet() && !config.IsLoopback((&url.URL{Host: r.Host}).Hostname()):
			fail(w, http.StatusForbidden, errors.New("without admin_token, the Host must be a loopback address"))
		case foreign(r):
			fail(w, http.StatusForbidden, errors.New("requests from another origin are refused"))
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func foreign(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin":
		return false // the browser's own word, which holds behind a proxy that changes the Host
	case "same-site", "cross-site":
		return r.URL.Path != "/" // a link or an image sends no Origin, and may lead only to the page
	}
	origin := r.Header.Get("Origin")
	return origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host
}

// signedIn asks for the token, if there is one. It is read anew, so that it can be rotated.
func signedIn(token secret.Text, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if token.IsSet() {
			want, err := token.Get()
			scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			a, b := sha256.Sum256([]byte(want)), sha256.Sum256([]byte(given))
			if err != nil || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(a[:], b[:]) != 1 {
				w.Header().Set("WWW-Authenticate", "Bearer")
				fail(w, http.StatusUnauthorized, errors.New("send admin_token as a Bearer token"))
				return
			}
		}
		next.ServeHTTP(w, r)
	}
}
