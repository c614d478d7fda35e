package script

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"http_loader/internal/secret"
)

const (
	// mostFetched bounds the body of a response to fetch.
	mostFetched = 16 << 20
	// freeFetches is how many fetches of a call are not counted in its time. A loop of them must end too.
	freeFetches = 1000
)

// A Sender makes the request of a fetch. The caller closes the response's body.
type Sender func(ctx context.Context, r *Request) (*http.Response, error)

func (c *call) addFetch() {
	global := c.vm.GlobalObject()
	c.set(global, "btoa", c.btoa)
	if !c.Fetch {
		c.set(global, "fetch", func(goja.FunctionCall) goja.Value {
			panic(c.vm.NewTypeError("fetch is not allowed; set script_fetch to on"))
		})
		return
	}
	must(c.load(fetchCode)(goja.Undefined(), c.vm.ToValue(c.send)))
}

// btoa is there for Basic logins. It encodes UTF-8, where a browser's refuses all but Latin-1.
func (c *call) btoa(in goja.FunctionCall) goja.Value {
	c.reserve(2 * charSize * lengthOfText(in.Argument(0)))
	return c.vm.ToValue(base64.StdEncoding.EncodeToString([]byte(in.Argument(0).String())))
}

// send takes a URL, a method, pairs of header names and values, and a body.
func (c *call) send(in goja.FunctionCall) goja.Value {
	r := &Request{URL: in.Argument(0).String(), Method: strings.ToUpper(in.Argument(1).String()), Header: http.Header{}}
	c.vm.ForOf(in.Argument(2), func(value goja.Value) bool {
		pair := value.ToObject(c.vm)
		r.Header.Add(c.text(pair.Get("0")), c.text(pair.Get("1")))
		return true
	})
	if body := in.Argument(3).String(); body != "" {
		r.Body = []byte(body)
	}
	if c.hooked.Send == nil {
		c.throw("fetch may be called only inside a hook")
	}
	answer, err := c.exchange(r)
	if cause := context.Cause(c.ctx); cause != nil {
		err = cause
		c.vm.Interrupt(cause) // the script must not catch this and go on
	}
	if err != nil {
		c.throw("fetch: %v", err)
	}
	return answer
}

func (c *call) exchange(r *Request) (*goja.Object, error) {
	var response *http.Response
	var body []byte
	var err error
	download := func() { response, body, err = c.download(r) } //nolint:bodyclose // it is closed
	c.fetches++
	if c.fetches <= freeFetches {
		c.meter.Wait(download)
	} else {
		download()
	}
	if err != nil {
		return nil, err
	}
	if len(body) > mostFetched {
		return nil, fmt.Errorf("%s: the body is larger than %d MiB", secret.Endpoint(response.Request.URL), mostFetched>>20)
	}
	if c.signingIn {
		c.Secrets.AddRequest("login response", nil, nil, body)
		for _, cookie := range response.Cookies() {
			c.Secrets.Add("login cookie "+cookie.Name, cookie.Value)
		}
	}
	var pairs []any
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			pairs = append(pairs, c.vm.NewArray(name, value))
		}
	}
	answer := c.vm.NewObject()
	c.set(answer, "url", response.Request.URL.String())
	c.set(answer, "status", response.StatusCode)
	c.set(answer, "statusText", http.StatusText(response.StatusCode))
	c.set(answer, "headers", c.vm.NewArray(pairs...))
	c.set(answer, "body", string(body))
	return answer, nil
}

// download returns a response, which is closed, and its body up to just past the limit.
func (c *call) download(r *Request) (*http.Response, []byte, error) {
	response, err := c.hooked.Send(c.ctx, r)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, mostFetched+1))
	return response, body, err
}
