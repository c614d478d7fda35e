package initcmd

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/template"
)

// A param is one that the user's request has, named as the keys that end in _param name it.
type param struct {
	name  string
	value any
	// key is url or body. pair is its text in the query or a form, and path its place in a JSON body.
	key, pair string
	path      path
}

func jsonBody(request Keys) map[string]any {
	body, _ := decode.Parse([]byte(request.Get("body"))).(map[string]any)
	return body
}

func paramsOf(request Keys) (params []param) {
	body, prefix := jsonBody(request), ""
	if body != nil {
		prefix = "?"
		for _, f := range fieldsOf(body) {
			params = append(params, param{name: strings.Join(f.path, "."), value: f.value, key: "body", path: f.path})
		}
	}
	if hasForm(request) {
		prefix, params = "?", pairsIn("body", "", request.Get("body"))
	}
	_, query, _ := strings.Cut(request.Get("url"), "?")
	return append(params, pairsIn("url", prefix, query)...)
}

func hasForm(request Keys) bool {
	r := httpclient.Request{Method: request.Get("method"), Header: http.Header{}, Body: []byte(request.Get("body"))}
	for line := range strings.Lines(request.Get("header")) {
		name, value, _ := strings.Cut(line, ":")
		r.Header.Set(name, strings.TrimSpace(value))
	}
	return r.HasForm()
}

func pairsIn(key, prefix, text string) (params []param) {
	for pair := range strings.SplitSeq(text, "&") {
		if name, value, ok := strings.Cut(pair, "="); ok {
			params = append(params, param{name: prefix + unescaped(name), value: unescaped(value), key: key, pair: pair})
		}
	}
	return params
}

// ownName splits page[size] or page.size into what leads up to its last part, that part, and the rest.
var ownName = regexp.MustCompile(`^(.*[.\[?]|)([^.\[\]?]*)(\]?)$`)

// last returns the parameter's plain name, without those of its groups.
func (p param) last() string { return plain(ownName.ReplaceAllString(p.name, "$2")) }

// sibling returns the name of another parameter in the same group.
func (p param) sibling(name string) string {
	if parts := ownName.FindStringSubmatch(p.name); parts != nil {
		return parts[1] + name + parts[3]
	}
	return name
}

func findParam(params []param, name *regexp.Regexp) (param, bool) {
	return best(params, func(p param) int { return pointsOf(p.last(), []rank{{name, 1}}) })
}

// without returns a request that lacks a parameter, which a key will supply.
func (k Keys) without(p param) Keys {
	others := func(text string) string {
		return strings.Join(slices.DeleteFunc(strings.Split(text, "&"), func(pair string) bool { return pair == p.pair }), "&")
	}
	if p.key == "url" {
		base, query, _ := strings.Cut(k.Get("url"), "?")
		return k.With(Key{"url", strings.TrimSuffix(base+"?"+others(query), "?")})
	}
	if p.path == nil {
		// An empty body would be no form, so the last pair stays for the key to replace.
		return k.With(Key{"body", cmp.Or(others(k.Get("body")), p.pair)})
	}
	body := jsonBody(k)
	parent, _ := p.path[:len(p.path)-1].in(body).(map[string]any)
	delete(parent, p.path.last())
	return k.With(Key{"body", template.Format(body)})
}
