package recording

import (
	"net/http"
	"regexp"
	"strings"

	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
)

// tokenLength is the length from which a value that only looks like a credential is masked in a body too.
// A shorter one, such as a cookie that says "true", would turn up in events.
const tokenLength = 16

// Patterns of credentials that a server hands out in a body, before any request has shown them to be ones.
// Each starts with a literal, as searching a large body is slow otherwise.
var handedOut = []*regexp.Regexp{
	regexp.MustCompile(`("(?:access|refresh|id|session)(?:_t|T)oken"\s*:\s*")[^"\\]+(?:\\.[^"\\]*)*`),
	regexp.MustCompile(`(X-(?:Amz|Goog)-(?:Signature|Security-Token)=)[\w%+/=*-]+`),
	regexp.MustCompile(`(sig=)[\w%+/=*-]{32,}`),
}

// A scrubber masks one exchange.
type scrubber struct {
	known *secret.Set
	// suspect is what looks like a credential in the exchange, and tokens the part that no event holds by chance.
	suspect, tokens *secret.Set
}

func newScrubber(known *secret.Set, r *httpclient.Request, response http.Header) scrubber {
	s := scrubber{known, secret.NewSet(""), secret.NewSet("")}
	s.suspect.AddRequest("request", r.URL, r.Header, r.Body)
	for name := range r.Header {
		if !secret.HarmlessHeader(name) { // it may have come from a ${VAR}
			s.suspect.Add("header "+name, r.Header.Get(name))
		}
	}
	for scope, header := range map[string]http.Header{"request ": r.Header, "response ": response} {
		for name := range header {
			if value := header.Get(name); secret.Sensitive(name) && !strings.HasSuffix(name, "Cookie") && len(value) >= tokenLength {
				s.tokens.AddHeader(scope+name, value)
			}
		}
	}
	for _, cookie := range (&http.Response{Header: response}).Cookies() {
		if len(cookie.Value) >= tokenLength {
			s.tokens.Add(cookie.Name, cookie.Value)
		}
	}
	return s
}

// events masks a text that may hold events, which should otherwise stay as they are.
func (s scrubber) events(text string) string {
	text = s.tokens.Mask(s.known.MaskReversibly(text))
	for _, pattern := range handedOut {
		text = pattern.ReplaceAllString(text, "${1}"+secret.Hidden)
	}
	return text
}

// text masks any other text.
func (s scrubber) text(text string) string {
	return secret.MaskNamed(s.suspect.Mask(s.events(s.known.Mask(text))))
}

func (s scrubber) requestHeader(header http.Header) http.Header {
	header = s.header(header)
	for name := range header {
		if !secret.HarmlessHeader(name) {
			header[name] = []string{secret.Hidden}
		}
	}
	return header
}

// header keeps the names of the cookies that are set, for a script that looks for one.
func (s scrubber) header(header http.Header) http.Header {
	header = header.Clone()
	for name, values := range header {
		for i, value := range values {
			switch {
			case name == "Set-Cookie":
				cookie, _, _ := strings.Cut(value, "=")
				values[i] = s.text(cookie) + "=" + secret.Hidden
			case secret.Sensitive(name):
				values[i] = secret.Hidden
			default:
				values[i] = s.text(value)
			}
		}
	}
	return header
}
