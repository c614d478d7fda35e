package httpclient

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
	"http_loader/internal/httpclient/live"
	"http_loader/internal/httpclient/ratelimit"
)

// An awsSigner signs requests with Signature Version 4.
type awsSigner struct {
	config config.AWS
	signer *v4.Signer
}

func (a *auth) aws(next http.RoundTripper) (http.RoundTripper, error) {
	c := a.Config.AWS
	s := &awsSigner{config: c, signer: v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = c.Service == "s3" })}
	if c.AccessKeyID.IsSet() && c.RoleARN == "" {
		return a.signing(func(req *http.Request) error {
			keys, err := a.readAWSKeys()
			if err != nil {
				return err
			}
			return s.sign(req, keys)
		})(next)
	}
	chain := &awsChain{auth: a, signer: s}
	_, err := chain.load(context.Background())
	return &session{obtain: chain.obtain, next: next}, err
}

func (a *auth) readAWSKeys() (aws.Credentials, error) {
	c, r := a.Config.AWS, live.Reader{Secrets: a.Secrets}
	keys := aws.Credentials{
		AccessKeyID:     r.Plain("aws_access_key_id", c.AccessKeyID),
		SecretAccessKey: r.Secret("aws_secret_access_key", c.SecretAccessKey),
		SessionToken:    r.Secret("aws_session_token", c.SessionToken),
	}
	return keys, r.Err
}

func (s *awsSigner) sign(req *http.Request, keys aws.Credentials) error {
	query, err := queryToSign(req.URL)
	if err != nil || query.Has("X-Amz-Signature") { // AWS refuses a second signature on a pre-signed link
		return err
	}
	req.URL.RawQuery = query.Encode()
	sum := sha256.Sum256(httpx.BodyBytes(req))
	bodyHash := hex.EncodeToString(sum[:])
	if s.config.Service == "s3" {
		req.URL.RawPath = httpbinding.EscapePath(req.URL.Path, false) // S3 checks this spelling, whichever was sent
	}
	if s.config.Service == "s3" || s.config.Service == "aoss" {
		req.Header.Set("X-Amz-Content-Sha256", bodyHash)
	}
	return s.signer.SignHTTP(req.Context(), keys, req, bodyHash, s.config.Service, s.config.Region, time.Now())
}

// awsKeys are credentials from the chain.
type awsKeys struct {
	signer *awsSigner
	keys   aws.Credentials
}

func (k awsKeys) send(req *http.Request, next http.RoundTripper) (*http.Response, error) {
	if err := k.signer.sign(req, k.keys); err != nil {
		return nil, err
	}
	return next.RoundTrip(req)
}

// refusedBy also knows the 403 that AWS sends where others send a 401.
func (awsKeys) refusedBy(resp *http.Response) bool {
	return resp.StatusCode == http.StatusUnauthorized ||
		resp.StatusCode == http.StatusForbidden && !ratelimit.Throttled(resp.StatusCode, resp.Header)
}
