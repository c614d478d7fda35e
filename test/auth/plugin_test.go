package auth

import (
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/icholy/digest"

	"http_loader/internal/config"
	"http_loader/internal/httpclient"
	"http_loader/internal/source/kinds"
	"http_loader/test/harness"
	"http_loader/test/servers"
)

// A trial is an input, and what its records must have under "sub".
type trial struct {
	keys harness.Keys
	want string
}

// A plugin is a pipeline with an input for each trial.
type plugin struct {
	harness.Pipeline
	trials   map[string]trial
	receiver *harness.Receiver
}

func newPlugin(t *testing.T, secrets map[string]string, trials map[string]trial) *plugin {
	p := &plugin{trials: trials, receiver: harness.NewReceiver(t)}
	p.Service, p.Env, p.Outputs = harness.Keys{"flush": "0.2", "log_level": "debug"}, awsEnv, []harness.Keys{p.receiver.Output("*")}
	dataDir, secretsDir := t.TempDir(), t.TempDir()
	for name, value := range secrets {
		must(t, os.WriteFile(filepath.Join(secretsDir, name), []byte(value), 0o600))
	}
	for name, trial := range trials {
		p.Inputs = append(p.Inputs, harness.Keys{
			"name": "http_loader", "alias": name, "data_dir": dataDir, "secrets_dir": secretsDir, "pull_interval": "500ms",
			"out": fmt.Sprintf(`{"trial": %q, "sub": {{toJson .Response.Body.sub}}}`, name),
		}.With(trial.keys))
	}
	return p
}

// run starts the pipeline, and waits for a new record from each trial that wants one.
func (p *plugin) run(t *testing.T, host harness.Host) *harness.Process {
	t.Helper()
	before := len(p.receiver.Records())
	process := host.Start(t, p.Pipeline)
	for name, trial := range p.trials {
		process.Await("a record of "+name, func() bool {
			return trial.want == "" || slices.ContainsFunc(p.receiver.Records()[before:], func(r harness.Record) bool {
				return r["trial"] == name && r["sub"] == trial.want
			})
		})
	}
	return process
}

func TestOAuth2AgainstOIDCProvider(t *testing.T) {
	harness.Each(t, func(t *testing.T, host harness.Host) {
		private, public := keyPair()
		id := servers.OIDCProvider(t, public)
		as := func(client string, more harness.Keys) harness.Keys {
			return harness.Keys{"url": id.URL + "/events", "oauth2_token_url": id.URL + "/token", "oauth2_client_id": client, "oauth2_scopes": "logs"}.With(more)
		}
		withSecret := harness.Keys{"oauth2_client_secret": "{{secrets.client}}"}
		withKey := harness.Keys{"oauth2_private_key": "{{secrets.key}}", "oauth2_key_id": "key-1"}
		secrets := map[string]string{"client": servers.OIDCSecret, "key": private, "google": serviceAccount(id.URL + "/jwt-bearer")}
		process := newPlugin(t, secrets, map[string]trial{
			"basic":  {as("basic", withSecret), "basic logs"},
			"post":   {as("post", withSecret), "post logs"},
			"jwt":    {as("jwt", withKey), "jwt logs"},
			"dpop":   {as("bound-jwt", withKey).With(harness.Keys{"oauth2_dpop": "on"}), "bound-jwt logs"},
			"bearer": {as("app", withKey).With(harness.Keys{"oauth2_token_url": id.URL + "/jwt-bearer", "oauth2_jwt_subject": "alice"}), "app as alice logs"},
			"google": {
				harness.Keys{"url": id.URL + "/events", "google_credentials": "{{secrets.google}}", "google_subject": "admin", "google_scopes": "a b"},
				"robot@project.test as admin a b",
			},
			"wrong":   {keys: as("basic", harness.Keys{"oauth2_client_secret": "not-the-secret"})},
			"unbound": {keys: as("bound-jwt", withKey)},
		}).run(t, host)
		process.AwaitLog("wrong", "oauth2_token_url", "invalid_client: client authentication failed")
		process.AwaitLog("unbound", "no token was granted for oauth2_private_key", "invalid_grant")
		process.AwaitLog("dpop", "audit: an OAuth2 token was obtained", "client_credentials with private_key_jwt")
		if process.Logged(servers.OIDCSecret) > 0 {
			t.Error("the log has the secret")
		}
	})
}

// The provider revokes everything if a refresh token is used twice, and /me checks DPoP proofs.
func TestRefreshTokensSurviveKill(t *testing.T) {
	harness.Each(t, func(t *testing.T, host harness.Host) {
		private, public := keyPair()
		id := servers.OIDCProvider(t, public)
		trials := map[string]trial{}
		for client, keys := range map[string]harness.Keys{
			"basic":        {"oauth2_client_secret": "{{secrets.client}}"},
			"public":       {},
			"bound-jwt":    {"oauth2_private_key": "{{secrets.key}}", "oauth2_dpop": "on"},
			"bound-public": {"oauth2_dpop": "on"},
		} {
			trials[client] = trial{keys.With(harness.Keys{
				"url": id.URL + "/me", "oauth2_token_url": id.URL + "/token", "oauth2_client_id": client, "oauth2_refresh_token": id.RefreshToken(client),
			}), "alice"}
		}
		p := newPlugin(t, map[string]string{"client": servers.OIDCSecret, "key": private}, trials)
		const runs = 3
		for range runs {
			p.run(t, host).Kill()
		}
		if log := id.Log(); strings.Count(log, "granted") != runs*len(trials) || strings.Contains(log, "invalid_grant") {
			t.Errorf("want one refresh for each run and client; the provider logged:\n%s", log)
		}
	})
}

func TestSigV4AgainstSeaweedFS(t *testing.T) {
	t.Parallel()
	s3 := servers.SeaweedFS(t)
	const object = "/logs/year=2024/a%20b+c:%C3%A9.json"
	put(t, s3.URL+"/logs", "")
	put(t, s3.URL+object, `{"sub": "stored"}`)
	t.Run("in", func(t *testing.T) {
		harness.Each(t, func(t *testing.T, host harness.Host) {
			chain := harness.Keys{"url": s3.URL + object + "?response-cache-control=a%20b,c", "aws_service": "s3", "aws_region": "us-east-1"}
			given := chain.With(harness.Keys{"aws_access_key_id": servers.S3KeyID, "aws_secret_access_key": servers.S3Secret})
			p := newPlugin(t, nil, map[string]trial{
				"given": {given, "stored"},
				"chain": {chain, "stored"},
				"wrong": {keys: given.With(harness.Keys{"aws_secret_access_key": "not-the-secret"})},
			})
			p.Env = append([]string{"AWS_ACCESS_KEY_ID=" + servers.S3KeyID, "AWS_SECRET_ACCESS_KEY=" + servers.S3Secret}, p.Env...)
			p.run(t, host).AwaitLog("wrong", "SignatureDoesNotMatch")
		})
	})
}

// put stores a bucket or an object with our own signer, and so proves signatures over a body too.
func put(t *testing.T, address, body string) {
	t.Helper()
	u, err := url.Parse(address)
	must(t, err)
	var in config.Input
	for key, value := range map[string]string{
		"url": address, "aws_service": "s3", "aws_region": "us-east-1", "aws_access_key_id": servers.S3KeyID, "aws_secret_access_key": servers.S3Secret,
	} {
		in.Properties = append(in.Properties, config.Property{Key: key, Value: value})
	}
	quiet := slog.New(slog.DiscardHandler)
	parsed, err := kinds.Parse(in, quiet)
	must(t, err)
	c, err := httpclient.New(httpclient.Options{Home: u, Secrets: parsed.Secrets, Log: quiet, Config: parsed.Client})
	must(t, err)
	defer c.Close()
	resp, err := c.Do(t.Context(), &httpclient.Request{Method: http.MethodPut, URL: u, Body: []byte(body)})
	must(t, err)
	defer resp.Body.Close()
	if answer, _ := io.ReadAll(resp.Body); resp.StatusCode != http.StatusOK {
		t.Fatalf("PUT %s: %s: %s", u, resp.Status, answer)
	}
}

// nameTheWay answers with the way in which a request shows the key.
func nameTheWay(key string) http.HandlerFunc {
	challenge := &digest.Challenge{Realm: "logs", Nonce: "once"}
	return func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") == key {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "signed-in"})
			return
		}
		user, password, _ := r.BasicAuth()
		answer, _ := digest.Digest(challenge, digest.Options{Method: r.Method, URI: r.RequestURI, Username: "me", Password: key})
		for way, used := range map[string]bool{
			"basic":  user == "me" && password == key,
			"bearer": r.Header.Get("Authorization") == "SSWS "+key,
			"header": r.Header.Get("X-One") == key && r.Header.Get("X-Two") == key,
			"query":  r.FormValue("key") == key,
			"cookie": r.Header.Get("Cookie") == "sid=signed-in",
			"digest": strings.Contains(r.Header.Get("Authorization"), answer.Response),
			"hmac":   signedBy(key, r, time.Minute),
		} {
			if used {
				fmt.Fprintf(w, `{"sub": %q}`, way)
				return
			}
		}
		w.Header().Set("WWW-Authenticate", challenge.String())
		w.WriteHeader(http.StatusUnauthorized)
	}
}

func TestTheOtherWaysInThePlugin(t *testing.T) {
	harness.Each(t, func(t *testing.T, host harness.Host) {
		key := rand.Text()
		api := harness.Serve(t, nameTheWay(key))
		trials := map[string]trial{}
		for way, keys := range map[string]harness.Keys{
			"basic":  {"auth_basic_username": "me", "auth_basic_password": "{{secrets.key}}"},
			"bearer": {"auth_bearer_token": "{{secrets.key}}", "auth_bearer_prefix": "SSWS"},
			"header": {"auth_header": `X-One: {{secrets.key}}\nX-Two: {{secrets.key}}`},
			"query":  {"auth_query": "key={{secrets.key}}"},
			"cookie": {"auth_cookie_url": api + "/login?password={{secrets.key}}"},
			"digest": {"auth_digest_username": "me", "auth_digest_password": "{{secrets.key}}"},
			"hmac":   {"hmac_secret": "{{secrets.key}}", "hmac_message": hmacMessage, "hmac_header": hmacHeader},
		} {
			trials[way] = trial{keys.With(harness.Keys{"url": api, "rate_limit": "600/m", "rate_limit_group": "all", "rate_limit_headroom": "10%"}), way}
		}
		p := newPlugin(t, map[string]string{"key": key}, trials)
		p.Classic = true
		if p.run(t, host).Logged(key) > 0 {
			t.Error("the log has the secret")
		}
	})
}
