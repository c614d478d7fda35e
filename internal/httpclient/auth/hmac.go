package auth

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

// hmacWay signs a message made from the request, and sends the signature in headers.
type hmacWay struct {
	id, secret, message, header secret.Text
	algorithm, secretEncoding   string
}

func (*hmacWay) traits() traits {
	return traits{name: "HMAC", key: "hmac_secret", signature: true}
}

func (w *hmacWay) keys() config.Group {
	return config.Group{Title: "HMAC", Keys: []config.Key{
		{Name: "hmac_secret", Value: config.Credential(&w.secret), Help: "Key to sign with. Turns HMAC signing on."},
		{Name: "hmac_secret_encoding", Value: config.Choice(&w.secretEncoding, "text", "base64", "hex"), Default: "text", Help: "How that key is written."},
		{Name: "hmac_id", Value: config.Live(&w.id), Help: "The key's public name, which the two templates see as `.ID`."},
		{Name: "hmac_algorithm", Value: config.Choice(&w.algorithm, "sha1", "sha256", "sha512"), Default: "sha256", Help: "Hash function."},
		{Name: "hmac_message", Value: config.OwnTemplate(config.Multiline(config.Live(&w.message))), Help: "Template of the text to sign, over [the request as it is sent](auth.md#hmac)."},
		{Name: "hmac_header", Value: config.OwnTemplate(config.Repeatable(config.Live(&w.header))), Help: "Template of the headers that carry the signature, `.Hex` or `.Base64`: one `Name: value` a line."},
	}}
}

func (*hmacWay) check(p input) error {
	return cmp.Or(p.NeededBy("hmac_secret", "hmac_id"), p.Paired("hmac_secret", "hmac_message"), p.Paired("hmac_secret", "hmac_header"))
}

func (w *hmacWay) wrap(o Options, next http.RoundTripper) (http.RoundTripper, error) {
	message, header := &liveTemplate{key: "hmac_message", source: w.message}, &liveTemplate{key: "hmac_header", source: w.header}
	return eachRequest(o, next, func(r *live.Reader, req *http.Request) error { return w.sign(r, req, message, header) })
}

func (w *hmacWay) sign(r *live.Reader, req *http.Request, message, header *liveTemplate) error {
	parts, err := partsOf(req)
	if err != nil {
		return err
	}
	parts.ID = r.Plain("hmac_id", w.id)
	mac := hmac.New(hashes[w.algorithm], w.key(r))
	mac.Write([]byte(message.render(r, parts)))
	sum := mac.Sum(nil)
	parts.Hex, parts.Base64 = hex.EncodeToString(sum), base64.StdEncoding.EncodeToString(sum)
	r.Secrets.Add("hmac signature", parts.Hex) // it lets the request be sent again
	r.Secrets.Add("hmac signature in base64", parts.Base64)
	signed, err := httpx.ParseHeader(header.render(r, parts))
	r.Fail("hmac_header", err)
	maps.Copy(req.Header, signed)
	return r.Err
}

func (w *hmacWay) key(r *live.Reader) (key []byte) {
	text := r.Secret("hmac_secret", w.secret)
	var err error
	switch w.secretEncoding {
	case "base64":
		key, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	case "hex":
		key, err = hex.DecodeString(text)
	default:
		key = []byte(text)
	}
	if err != nil { // which quotes a part of the secret
		r.Fail("hmac_secret", errors.New("not "+w.secretEncoding+", which hmac_secret_encoding says it is"))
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
