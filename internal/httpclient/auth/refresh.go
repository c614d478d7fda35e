package auth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"http_loader/internal/httpclient/auth/jwt"
	"http_loader/internal/httpclient/httpx"
)

// dpopKeyName is the name of the DPoP key in the Vault.
const dpopKeyName = "oauth2_dpop key"

// A refresher is a session that obtains tokens by a refresh token, which the server may replace on each use.
// Only the replacement works from then on, so an exchange is finished and saved even if the attempt that
// began it has ended.
type refresher struct {
	session
	tokens *tokenSource
	life   context.Context // of the exchanges until the next settle
	end    context.CancelFunc

	busy    chan struct{} // held for an exchange; guards unsaved
	unsaved *rotation
}

// A rotation is a refresh token that the server has issued in place of another.
type rotation struct {
	name          string // in the vault
	spent, issued string
}

func newRefresher(tokens *tokenSource, next http.RoundTripper) *refresher {
	r := &refresher{tokens: tokens, busy: make(chan struct{}, 1)}
	r.session = session{obtain: r.login, next: next}
	r.life, r.end = context.WithCancel(context.Background())
	return r
}

func (r *refresher) login(ctx context.Context) (credential, time.Duration, error) {
	if r.tokens.Vault == nil {
		return nil, 0, errors.New("oauth2_refresh_token is not used, as there is no state in which to save its replacement")
	}
	select {
	case r.busy <- struct{}{}:
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
	type outcome struct {
		credential credential
		lifetime   time.Duration
		err        error
	}
	done := make(chan outcome, 1)
	go func() {
		var o outcome
		defer func() {
			if fault := recover(); fault != nil { // a panic on this goroutine would end Fluent Bit
				o.err = fmt.Errorf("internal error, please report it: %v", fault)
			}
			<-r.busy
			done <- o
		}()
		granted, err := r.refresh(ctx)
		if err != nil {
			o.err = err
			return
		}
		o.credential, o.lifetime = r.tokens.credential(granted), lifetimeOf(granted)
	}()
	select {
	case o := <-done:
		return o.credential, o.lifetime, o.err
	case <-ctx.Done():
		return nil, 0, context.Cause(ctx)
	}
}

func (r *refresher) refresh(attempt context.Context) (*oauth2.Token, error) {
	g, err := r.tokens.read(r.tokens.reader())
	if err != nil {
		return nil, err
	}
	// Replacements are saved under a hash of the configured token. So a newly configured one takes over,
	// and a node that still has the old config cannot overwrite it.
	configured := g.EndpointParams.Get("refresh_token")
	seed := sha256.Sum256([]byte(configured))
	name := fmt.Sprintf("oauth2_refresh_token %x", seed[:8])
	current, err := r.load(attempt, name, configured)
	if err := cmp.Or(err, context.Cause(attempt)); err != nil {
		return nil, err
	}
	r.tokens.Secrets.Add("oauth2 refresh token", current)
	g.EndpointParams.Set("refresh_token", current)

	limit := r.tokens.LoginTimeout
	ctx, cancel := context.WithTimeoutCause(r.life, limit, httpx.TimeoutError("no token within "+limit.String()))
	defer cancel()
	granted, err := r.tokens.exchange(ctx, g)
	if err != nil || granted.RefreshToken == "" || granted.RefreshToken == current {
		return granted, err
	}
	r.unsaved = &rotation{name: name, spent: current, issued: granted.RefreshToken}
	return granted, r.save(ctx)
}

// load returns the newest replacement of the configured token, and saves it if that is still due. It asks
// the vault each time, as another node may have run the source in between.
func (r *refresher) load(ctx context.Context, name, configured string) (string, error) {
	saved, err := r.tokens.Vault.Credentials(ctx)
	if err != nil {
		return "", fmt.Errorf("oauth2_refresh_token: reading its saved replacement: %w", err)
	}
	if err := r.loadDPoPKey(ctx, string(saved[dpopKeyName])); err != nil {
		return "", fmt.Errorf("oauth2_dpop: keeping its key in the state: %w", err)
	}
	current := cmp.Or(string(saved[name]), configured)
	if u := r.unsaved; u != nil && u.name == name && u.spent == current {
		return u.issued, r.save(ctx)
	}
	r.unsaved = nil // the config or the vault has moved on
	return current, nil
}

// loadDPoPKey keeps one key across restarts, as a server may bind the refresh token to it.
func (r *refresher) loadDPoPKey(ctx context.Context, text string) error {
	if r.tokens.dpop == nil {
		return nil
	}
	if text == "" {
		text = jwt.NewPEM()
		if err := r.tokens.Vault.SetCredential(ctx, dpopKeyName, []byte(text)); err != nil {
			return err
		}
	}
	key, err := jwt.ParseKey(text)
	if err == nil {
		r.tokens.dpop.key = key
	}
	return err
}

func (r *refresher) save(ctx context.Context) error {
	if err := r.tokens.Vault.SetCredential(ctx, r.unsaved.name, []byte(r.unsaved.issued)); err != nil {
		return fmt.Errorf("oauth2_refresh_token: its replacement is not saved yet, and is lost if this process ends: %w", err)
	}
	r.unsaved = nil
	r.tokens.Audit("the refresh token was replaced by the server, and the new one saved")
	return nil
}

// settle waits for an exchange that is under way, and ends it if ctx is done first. Then it makes a last
// attempt to save a replacement.
func (r *refresher) settle(ctx context.Context) {
	defer context.AfterFunc(ctx, r.end)()
	r.busy <- struct{}{}
	defer func() { <-r.busy }()
	r.life, r.end = context.WithCancel(context.Background())
	if u := r.unsaved; u != nil {
		ctx, cancel := context.WithTimeout(context.Background(), closingGrace)
		defer cancel()
		if _, err := r.load(ctx, u.name, u.spent); err != nil {
			r.tokens.Log.Error(err.Error() + "; a new oauth2_refresh_token may be needed")
		}
	}
}
