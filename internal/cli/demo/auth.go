package demo

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The credentials that the API accepts. They guard nothing, and the index page prints them.
const (
	Token        = "demo-token"   // the fixed bearer token
	APIKey       = "demo-api-key" // for the cookie login
	ClientID     = "demo-client"  // for OAuth2
	ClientSecret = "demo-secret"  // for OAuth2
)

const (
	loginPath  = "/login"
	tokenPath  = "/oauth/token"
	cookieName = "demo_session"
	scope      = "audit.read"
)

const signInHelp = `
POST ` + loginPath + ` with JSON {"api_key": "` + APIKey + `"}
  gives the cookie ` + cookieName + `, good for an hour

POST ` + tokenPath + ` with the form grant_type=client_credentials[&scope=` + scope + `]
  gives {"access_token": TOKEN, "token_type": "Bearer", "expires_in": 3600}
  needs the client ` + ClientID + ` and the secret ` + ClientSecret + `, as basic auth or in the form
`

// A scheme is a way for an endpoint to check credentials.
type scheme struct {
	needs  string
	admits func(r *http.Request, now time.Time) bool
}

var (
	open = scheme{"no credentials", func(*http.Request, time.Time) bool { return true }}

	bearer = scheme{"the header Authorization: Bearer " + Token, func(r *http.Request, _ time.Time) bool {
		return bearerToken(r) == Token
	}}

	oauth2 = scheme{"a current bearer token from POST " + tokenPath, func(r *http.Request, now time.Time) bool {
		return accessPass.valid(bearerToken(r), now)
	}}

	session = scheme{"a current cookie from POST " + loginPath, func(r *http.Request, now time.Time) bool {
		cookie, err := r.Cookie(cookieName)
		return err == nil && sessionPass.valid(cookie.Value, now)
	}}
)

func bearerToken(r *http.Request) string {
	if kind, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(kind, "Bearer") {
		return token
	}
	return ""
}

// A pass is a kind of expiring credential. Each one spells out its own expiry, so none is stored.
type pass string

const (
	accessPass  pass = "access-until-"
	sessionPass pass = "session-until-"

	passSeconds = 3600
)

func (p pass) issue(now time.Time) string {
	return string(p) + strconv.FormatInt(now.Unix()+passSeconds, 10)
}

func (p pass) valid(text string, now time.Time) bool {
	digits, ok := strings.CutPrefix(text, string(p))
	expiry, err := strconv.ParseInt(digits, 10, 64)
	return ok && err == nil && now.Unix() < expiry
}

func (a *api) login(w http.ResponseWriter, r *http.Request) {
	p := readParams(r)
	p.require("api_key")
	key, _ := p.text("api_key")
	switch err := p.check(); {
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
	case key != APIKey:
		refuse(w, http.StatusUnauthorized, "wrong api_key")
	default:
		http.SetCookie(w, &http.Cookie{Name: cookieName, Value: sessionPass.issue(a.now()), Path: "/", HttpOnly: true})
		reply(w, http.StatusOK, fields{"expires_in": passSeconds})
	}
}

// token is the client credentials grant, and refuses with the error codes of RFC 6749.
func (a *api) token(w http.ResponseWriter, r *http.Request) {
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	switch asked := r.PostFormValue("scope"); {
	case id != ClientID || secret != ClientSecret:
		refuse(w, http.StatusUnauthorized, "invalid_client")
	case r.PostFormValue("grant_type") != "client_credentials":
		refuse(w, http.StatusBadRequest, "unsupported_grant_type")
	case asked != "" && asked != scope:
		refuse(w, http.StatusBadRequest, "invalid_scope")
	default:
		reply(w, http.StatusOK, fields{"access_token": accessPass.issue(a.now()), "token_type": "Bearer", "expires_in": passSeconds})
	}
}
