package httpclient

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/secret"
)

var hashes = map[string]func() hash.Hash{"sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

// signedParts is what the two HMAC templates see. They are plain Go templates, unlike those of a
// request, which trim and escape: a signed text must stay exact, down to an empty last line.
type signedParts struct {
	Method, Host, Path string
	Query, SortedQuery string
	URL                *url.URL
	Header             http.Header
	Body               string
	Time               time.Time
	Date, Nonce, ID    string
	Hex, Base64        string // the signature, once there is one
}

// An hmacSigner signs a message made from the request, and sends the signature in headers.
type hmacSigner struct {
	config          config.HMAC
	secrets         *secret.Set
	message, header liveTemplate
}

func newHMAC(c config.HMAC, secrets *secret.Set) *hmacSigner {
	return &hmacSigner{
		config:  c,
		secrets: secrets,
		message: liveTemplate{key: "hmac_message", source: c.Message},
		header:  liveTemplate{key: "hmac_header", source: c.Header},
	}
}

func (h *hmacSigner) sign(req *http.Request) error {
	parts, err := partsOf(req)
	if err != nil {
		return err
	}
	r := &live.Reader{Secrets: h.secrets}
	parts.ID = r.Plain("hmac_id", h.config.ID)
	mac := hmac.New(hashes[h.config.Algorithm], h.key(r))
	mac.Write([]byte(h.message.render(r, parts)))
	sum := mac.Sum(nil)
	parts.Hex, parts.Base64 = hex.EncodeToString(sum), base64.StdEncoding.EncodeToString(sum)
	h.secrets.Add("hmac signature", parts.Hex) // it lets the request be sent again
	h.secrets.Add("hmac signature in base64", parts.Base64)
	header, err := httpx.ParseHeader(h.header.render(r, parts))
	r.Fail("hmac_header", err)
	maps.Copy(req.Header, header)
	return r.Err
}

func (h *hmacSigner) key(r *live.Reader) (key []byte) {
	text := r.Secret("hmac_secret", h.config.Secret)
	var err error
	switch h.config.SecretEncoding {
	case "base64":
		key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	case "hex":
		key, err = hex.DecodeString(text)
	default:
		key = []byte(text)
	}
	if err != nil { // which quotes a part of the secret
		r.Fail("hmac_secret", errors.New("not "+h.config.SecretEncoding+", which hmac_secret_encoding says it is"))
	}
	return key
}

func partsOf(req *http.Request) (*signedParts, error) {
	query, err := queryToSign(req.URL)
	if err != nil {
		return nil, err
	}
	now := time.Now().UTC()
	return &signedParts{
		Method: req.Method, Host: strings.ToLower(cmp.Or(req.Host, req.URL.Host)), Path: cmp.Or(req.URL.EscapedPath(), "/"),
		Query: req.URL.RawQuery, SortedQuery: sortedQuery(query), URL: req.URL,
		Header: req.Header, Body: string(httpx.BodyBytes(req)),
		Time: now, Date: now.Format("Mon, 02 Jan 2006 15:04:05") + " -0000", Nonce: rand.Text(),
	}, nil
}

// sortedQuery orders parameters by their encoded name, and then by their encoded value.
func sortedQuery(query url.Values) string {
	var pairs [][]string
	for name, values := range query {
		for _, value := range values {
			pairs = append(pairs, []string{httpx.PercentEncode(name), httpx.PercentEncode(value)})
		}
	}
	slices.SortFunc(pairs, slices.Compare)
	joined := make([]string, len(pairs))
	for i, pair := range pairs {
		joined[i] = strings.Join(pair, "=")
	}
	return strings.Join(joined, "&")
}

// A liveTemplate is compiled anew when a secret in it changes.
type liveTemplate struct {
	key    string
	source secret.Text

	mu       sync.Mutex
	text     string
	compiled *template.Template
}

func (t *liveTemplate) render(r *live.Reader, parts *signedParts) string {
	var out strings.Builder
	compiled, err := t.current()
	if err == nil {
		err = compiled.Execute(&out, parts)
	}
	r.Fail(t.key, err)
	return out.String()
}

func (t *liveTemplate) current() (*template.Template, error) {
	text, err := t.source.GetEscaped(live.EscapeInTemplate)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.compiled == nil || text != t.text {
		t.text = text
		t.compiled, err = template.New(t.key).Funcs(sprig.HermeticTxtFuncMap()).Parse(text)
	}
	return t.compiled, err
}
