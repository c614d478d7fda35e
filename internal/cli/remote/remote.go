// Package remote reaches the state of a source that is being polled, through its process's admin API.
package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"http_loader/internal/admin"
	"http_loader/internal/engine"
	"http_loader/internal/engine/checkpoint"
)

const (
	dialLimit = 3 * time.Second
	// readLimit is for what a process answers from memory. An edit may have to wait for an output.
	readLimit = 10 * time.Second
	// tailSize holds the last line of an export.
	tailSize = 128
)

// ErrUnserved matches the error of a request that the API did not answer, or refused for a reason of its own.
var ErrUnserved = errors.New("the admin API")

// An API is the admin API of one process.
type API struct {
	base   string
	token  string
	client *http.Client
}

// New returns the API at an address, which is a URL or what admin_listen takes. The token may be empty.
func New(address, token string) (*API, error) {
	if !strings.Contains(address, "://") {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host, port = "", address
		}
		if host == "" || net.ParseIP(host).IsUnspecified() {
			host = "127.0.0.1"
		}
		address = "http://" + net.JoinHostPort(host, port)
	}
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, errors.New("the admin API's address must be like 127.0.0.1:2021 or https://host/path")
	}
	// Neither a proxy nor a redirect gets to see the token.
	return &API{base: strings.TrimSuffix(address, "/"), token: token, client: &http.Client{
		Transport:     &http.Transport{DialContext: (&net.Dialer{Timeout: dialLimit}).DialContext, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// call makes a request, and has read take the body of a good answer.
func (a *API) call(ctx context.Context, method, path string, body io.Reader, read func(io.Reader) error) error {
	request, err := http.NewRequestWithContext(ctx, method, a.base+"/api/v1/sources"+path, body)
	if err != nil {
		return err
	}
	if a.token != "" {
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	response, err := a.client.Do(request)
	if err != nil {
		return fmt.Errorf("%w at %s does not answer: %w", ErrUnserved, a.base, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		return read(response.Body)
	}
	answer := struct{ Error string }{response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&answer) // another server's leaves the status
	for _, known := range []error{checkpoint.ErrBadState, engine.ErrNoLetter, engine.ErrNoRange, engine.ErrNoBackfill} {
		if reason, is := strings.CutPrefix(answer.Error, known.Error()); is {
			return fmt.Errorf("%w%s", known, reason)
		}
	}
	return fmt.Errorf("%w at %s refuses: %s", ErrUnserved, a.base, answer.Error)
}

func get[T admin.Listing | admin.Coverage | admin.Letters | admin.Backfills | checkpoint.Saved](ctx context.Context, a *API, path string) (answer T, err error) {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	err = a.call(ctx, http.MethodGet, path, nil, func(body io.Reader) error {
		if json.NewDecoder(body).Decode(&answer) != nil {
			return fmt.Errorf("what answers at %s is not %w", a.base, ErrUnserved)
		}
		return nil
	})
	return answer, err
}

// Names returns the names of the process's sources.
func (a *API) Names(ctx context.Context) (names []string, err error) {
	listing, err := get[admin.Listing](ctx, a, "")
	for _, src := range listing.Sources {
		names = append(names, src.Name)
	}
	return names, err
}

// A Source has the methods of an engine.Source that concern its state.
type Source struct {
	api  *API
	path string
}

// Source returns the source of a name, without asking whether there is one.
func (a *API) Source(name string) Source { return Source{a, "/" + url.PathEscape(name)} }

// Saved is engine.Source.Saved.
func (s Source) Saved(ctx context.Context) (checkpoint.Saved, error) {
	return get[checkpoint.Saved](ctx, s.api, s.path+"/state")
}

func (s Source) edit(ctx context.Context, method, what string, body io.Reader) error {
	return s.api.call(ctx, method, s.path+what, body, func(io.Reader) error { return nil })
}

// Reset is engine.Source.Reset.
func (s Source) Reset(ctx context.Context) error { return s.edit(ctx, http.MethodPost, "/reset", nil) }

// SetPosition is engine.Source.SetPosition.
func (s Source) SetPosition(ctx context.Context, position []byte) error {
	return s.edit(ctx, http.MethodPut, "/state", bytes.NewReader(position))
}

// Import is engine.Source.Import.
func (s Source) Import(ctx context.Context, from io.Reader) error {
	return s.edit(ctx, http.MethodPost, "/import", from)
}

// Export is engine.Source.Export, but the API never gives out credentials. The API can report a late fault
// only by leaving out the last line.
func (s Source) Export(ctx context.Context, to io.Writer, _ bool) error {
	return s.api.call(ctx, http.MethodGet, s.path+"/export", nil, func(body io.Reader) error {
		var end tail
		if _, err := io.Copy(io.MultiWriter(to, &end), body); err != nil {
			return err
		}
		if !bytes.Contains(end, []byte(`{"total_seen":`)) {
			return errors.New("the export broke off")
		}
		return nil
	})
}

// A tail is the last bytes that were written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append((*t)[max(0, len(*t)-tailSize):], p[max(0, len(p)-tailSize):]...)
	return len(p), nil
}
