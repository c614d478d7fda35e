package httpclient

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"http_loader/test/servers"
)

func TestMain(m *testing.M) {
	servers.IsolateAWS()
	m.Run()
}

var signedBy = regexp.MustCompile(`Credential=(\w+)`)

// awsWorld is STS, a container's credential endpoint and an API that answers with the key that signed.
func awsWorld() http.HandlerFunc {
	var issued atomic.Int32
	return func(w http.ResponseWriter, r *http.Request) {
		key := append(signedBy.FindStringSubmatch(r.Header.Get("Authorization")), "", "nobody")[1]
		expiry := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
		switch action := r.PostFormValue("Action"); {
		case r.URL.Path == "/container":
			fmt.Fprintf(w, `{"AccessKeyId":"TASK","SecretAccessKey":"%s","Token":"task-token","Expiration":"%s"}`, canary, expiry)
		case r.PostFormValue("RoleArn") == "slow":
			<-r.Context().Done()
		case r.PostFormValue("RoleArn") == "denied":
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not with %s%s</Message></Error></ErrorResponse>",
				r.Header.Get("X-Amz-Security-Token"), r.PostFormValue("WebIdentityToken"))
		case action != "":
			fmt.Fprintf(w, `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>ROLE%d_%s%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey>
				<SessionToken>role-token</SessionToken><Expiration>%s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`,
				action, issued.Add(1), key, r.PostFormValue("ExternalId"), canary, expiry)
		case key == "REVOKED":
			w.WriteHeader(http.StatusForbidden)
		default:
			say(w, strings.TrimSpace(key+" "+r.Header.Get("X-Amz-Security-Token")))
		}
	}
}

func withAWS(t *testing.T, test func(*testing.T, *fixture), keys ...string) {
	t.Setenv("AWS_ENDPOINT_URL_STS", "http://sts.test")
	inMemory(t, awsWorld(), func(t *testing.T, f *fixture) {
		test(t, f.configure(append(keys, "aws_service", "cloudtrail", "aws_region", "eu-west-1")...).start())
	})
}

// setFile makes an environment variable name a file, and returns a function that rewrites the file.
func setFile(t *testing.T, variable, content string) func(string) {
	path := filepath.Join(t.TempDir(), "file")
	t.Setenv(variable, path)
	write := func(content string) { must(t, os.WriteFile(path, []byte(content), 0o600)) }
	write(content)
	return write
}

func TestTheAWSChainReadsARotatedProfile(t *testing.T) {
	const profile = "[logs]\naws_secret_access_key=" + canary + "\naws_access_key_id="
	rotate := setFile(t, "AWS_SHARED_CREDENTIALS_FILE", profile+"REVOKED")
	withAWS(t, func(t *testing.T, f *fixture) {
		f.expect(f.request("/", ""), 403, "")
		rotate(profile + "SECOND")
		f.get("/", "SECOND")
		rotate(profile + "THIRD")
		time.Sleep(5 * time.Minute)
		f.get("/", "THIRD")
		equal(t, "masked", f.Secrets.Mask(canary), "***")
	}, "aws_profile", "logs")
}

func TestAnAssumedRoleIsRenewed(t *testing.T) {
	withAWS(t, func(_ *testing.T, f *fixture) {
		f.get("/", "ROLE1_BASE7 role-token")
		time.Sleep(59 * time.Minute)
		f.get("/", "ROLE1_BASE7 role-token")
		time.Sleep(time.Minute)
		f.get("/", "ROLE2_BASE7 role-token")
		f.get("/?X-Amz-Signature=abc", "nobody")
	}, "aws_access_key_id", "BASE", "aws_secret_access_key", "secret", "aws_role_arn", "logs", "aws_external_id", "7")
}

func TestTheAWSChainAsksAContainerEndpoint(t *testing.T) {
	t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1:1/container") // served in memory
	withAWS(t, func(_ *testing.T, f *fixture) { f.get("/", "TASK task-token") })
}

func TestTheAWSChainUsesAWebIdentity(t *testing.T) {
	setFile(t, "AWS_WEB_IDENTITY_TOKEN_FILE", canary)
	t.Setenv("AWS_ROLE_ARN", "logs")
	withAWS(t, func(_ *testing.T, f *fixture) { f.get("/", "ROLE1_nobody role-token") })
	t.Setenv("AWS_ROLE_ARN", "denied")
	withAWS(t, func(_ *testing.T, f *fixture) { _ = f.fails(f.request("/", ""), "not with ***") })
}

func TestTheAWSChainExplainsItsFaults(t *testing.T) {
	withAWS(t, func(_ *testing.T, f *fixture) {
		_ = f.fails(f.request("/", ""), "aws_role_arn: the role was not assumed: status 403: api error AccessDenied: not with ***")
	}, "aws_access_key_id", "BASE", "aws_secret_access_key", "secret", "aws_session_token", canary, "aws_role_arn", "denied")
	withAWS(t, func(_ *testing.T, f *fixture) {
		_ = f.fails(f.request("/", ""), "aws_service: the credential chain gave no credentials")
	})

	setFile(t, "AWS_CONFIG_FILE", "[default]\ncredential_process = echo "+canary)
	f := newFixture(t, serve(t, echo())).configure("aws_service", "s3", "aws_region", "eu-west-1").start()
	_ = f.fails(f.request("/", ""), "credential_process failed")
}

func TestTheAWSChainEndsWithItsCaller(t *testing.T) {
	setFile(t, "AWS_WEB_IDENTITY_TOKEN_FILE", canary)
	t.Setenv("AWS_ROLE_ARN", "slow")
	t.Setenv("AWS_ENDPOINT_URL_STS", "http://sts.test")
	hungUp, world := make(chan time.Time, 1), awsWorld()
	inMemory(t, func(w http.ResponseWriter, r *http.Request) {
		world(w, r)
		hungUp <- time.Now()
	}, func(t *testing.T, f *fixture) {
		f.configure("aws_service", "s3", "aws_region", "eu-west-1").start()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, _, err := f.fetch(ctx, f.request("/", ""))
		equal(t, "gave up", errors.Is(err, context.DeadlineExceeded), true)
		time.Sleep(time.Hour)
		equal(t, "STS was left after", (<-hungUp).Sub(start), time.Second)
	})
}
