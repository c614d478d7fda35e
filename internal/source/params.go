package source

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/template"
)

// A Param is a JSON value to send under a name.
type Param struct {
	Name  string
	Value any
}

// Place puts parameters into a request: at dotted paths in a body that is a JSON object, into a body that is a form,
// else in the query. A name that starts with ? always goes in the query. With alone, they replace all that is there.
func Place(r *httpclient.Request, params []Param, alone bool) error {
	object, isObject := decode.Parse(r.Body).(map[string]any)
	takesParams := isObject || r.HasForm()
	var inQuery, inBody []Param
	for _, p := range params {
		name, forced := strings.CutPrefix(p.Name, "?")
		if forced || !takesParams {
			inQuery = append(inQuery, Param{name, p.Value})
		} else {
			inBody = append(inBody, p)
		}
	}
	if len(inQuery) > 0 {
		u := *r.URL
		if alone {
			u.RawQuery = ""
		}
		u.RawQuery = WithQuery(u.RawQuery, inQuery)
		r.URL = &u
	}
	if len(inBody) == 0 {
		return nil
	}
	if alone {
		object, r.Body = map[string]any{}, nil
	}
	if isObject {
		return placeInObject(r, object, inBody)
	}
	r.Body = []byte(WithQuery(string(r.Body), inBody))
	return nil
}

func placeInObject(r *httpclient.Request, body map[string]any, params []Param) error {
	for _, p := range params {
		if err := setPath(body, p); err != nil {
			return err
		}
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(body)
	r.Body = bytes.TrimSpace(text.Bytes())
	return err
}

func setPath(object map[string]any, p Param) error {
	names := strings.Split(p.Name, ".")
	for _, name := range names[:len(names)-1] {
		if object[name] == nil {
			object[name] = map[string]any{}
		}
		var isObject bool
		object, isObject = object[name].(map[string]any)
		if !isObject {
			return fmt.Errorf("cannot put %s into the body: its %s is not an object", p.Name, name)
		}
	}
	object[names[len(names)-1]] = p.Value
	return nil
}

// WithQuery adds parameters to a query or a form, in place of any of the same name. The rest stays as written.
func WithQuery(query string, params []Param) string {
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(name); err == nil {
			name = plain
		}
		return pair == "" || slices.ContainsFunc(params, func(p Param) bool { return p.Name == name })
	})
	for _, p := range params {
		pairs = append(pairs, Escape(p.Name)+"="+Escape(queryText(p.Value)))
	}
	return strings.Join(pairs, "&")
}

// queryText joins a list with commas.
func queryText(value any) string {
	list, isList := value.([]any)
	if !isList {
		return template.Format(value)
	}
	items := make([]string, len(list))
	for i, item := range list {
		items[i] = template.Format(item)
	}
	return strings.Join(items, ",")
}

// Escape writes text for a query.
func Escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }
