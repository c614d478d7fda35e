package auth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"http_loader/internal/config"
	"http_loader/internal/httpclient/httpx"
)

// awsRecheck is how long credentials that give no expiry are kept. Some services refuse old ones with a
// 400, which cannot be told from other faults.
const awsRecheck = 5 * time.Minute

// An awsChain obtains credentials as the AWS SDK does. It is set up anew for each login, which reads a
// rotated credentials file, and leaves caching to the session.
type awsChain struct {
	Options
	signer *awsSigner
	last   string // the access key id of the latest login
}

func (c *awsChain) obtain(ctx context.Context) (credential, time.Duration, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	provider, err := c.load(ctx)
	if err != nil {
		return nil, 0, err
	}
	keys, err := provider.Retrieve(ctx)
	if err != nil {
		return nil, 0, httpx.Cause(ctx, c.explain(err))
	}
	c.Secrets.Add("aws secret access key", keys.SecretAccessKey)
	c.Secrets.Add("aws session token", keys.SessionToken)
	if keys.AccessKeyID != c.last {
		c.last = keys.AccessKeyID
		c.Audit("AWS credentials were obtained from " + keys.Source)
	}
	if !keys.CanExpire {
		return awsKeys{c.signer, keys}, awsRecheck, nil
	}
	return awsKeys{c.signer, keys}, max(early(time.Until(keys.Expires)), time.Second), nil
}

// load sets the chain up, and sends nothing. What it sends later ends with ctx.
func (c *awsChain) load(ctx context.Context) (aws.CredentialsProvider, error) {
	w := c.signer.awsWay
	options := []func(*awsconfig.LoadOptions) error{
		awsconfig.WithRegion(w.region),
		awsconfig.WithSharedConfigProfile(w.profile),
		awsconfig.WithDefaultsMode(aws.DefaultsModeStandard), // "auto" would ask the metadata service at once
		awsconfig.WithRetryer(func() aws.Retryer { return aws.NopRetryer{} }),
		awsconfig.WithLogger(logging.Nop{}),
		awsconfig.WithAPIOptions([]func(*middleware.Stack) error{c.useOurTransport(ctx)}),
	}
	if w.accessKeyID.IsSet() {
		keys, err := w.readKeys(c.reader())
		if err != nil {
			return nil, err
		}
		options = append(options, awsconfig.WithCredentialsProvider(credentials.StaticCredentialsProvider{Value: keys}))
	}
	loaded, err := awsconfig.LoadDefaultConfig(ctx, options...)
	switch {
	case err != nil && w.profile != "":
		return nil, &config.Error{Key: "aws_profile", Err: err}
	case err != nil:
		return nil, config.Errorf("aws_service", "the credential chain: %w", err)
	case w.roleARN == "":
		return loaded.Credentials, nil
	}
	return stscreds.NewAssumeRoleProvider(sts.NewFromConfig(loaded), w.roleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.Duration = config.PluginName, time.Hour
		if w.externalID != "" {
			o.ExternalID = &w.externalID
		}
	}), nil
}

// useOurTransport takes the place of the SDK's transport. An HTTP client in its config would not do: the
// container provider ignores it, and AWS_CA_BUNDLE then fails the whole chain.
func (c *awsChain) useOurTransport(login context.Context) func(*middleware.Stack) error {
	handler := smithyhttp.NewClientHandlerWithOptions(smithyhttp.ClientDoFunc(func(req *http.Request) (*http.Response, error) {
		return c.send(login, req)
	}))
	send := func(ctx context.Context, in middleware.DeserializeInput, _ middleware.DeserializeHandler) (middleware.DeserializeOutput, middleware.Metadata, error) {
		resp, metadata, err := handler.Handle(ctx, in.Request)
		return middleware.DeserializeOutput{RawResponse: resp}, metadata, err
	}
	return func(stack *middleware.Stack) error {
		return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc(config.PluginName, send), middleware.After)
	}
}

// send ends a request when the login ends, as the SDK's cache drops its caller's context.
func (c *awsChain) send(login context.Context, req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body) // the body is in memory
	}
	c.Secrets.AddRequest("aws", req.URL, req.Header, body)
	ctx, cancel := context.WithCancel(req.Context())
	context.AfterFunc(login, cancel)
	req = req.WithContext(ctx)
	req.GetBody = func() (io.ReadCloser, error) {
		if len(body) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(body)), nil
	}
	if req.URL.Scheme == "http" { // the instance's or container's own service, which no proxy can reach
		return c.Direct.RoundTrip(httpx.Rewind(req))
	}
	return c.Transport.RoundTrip(httpx.Rewind(req))
}

func (c *awsChain) explain(err error) error {
	what := "aws_service: the credential chain gave no credentials"
	if c.signer.roleARN != "" {
		what = "aws_role_arn: the role was not assumed"
	}
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok { // it quotes the program's output
		return errors.New(what + ": credential_process failed, or printed something else")
	}
	// The SDK's wrapping comes first and is long, and has a request id that would make each failure look new.
	for inner := err; inner != nil; inner = errors.Unwrap(inner) {
		if response, ok := inner.(interface{ HTTPStatusCode() int }); ok && response.HTTPStatusCode() != 0 {
			what, err = fmt.Sprintf("%s: status %d", what, response.HTTPStatusCode()), errors.Unwrap(inner)
			break
		}
	}
	return fmt.Errorf("%s: %s", what, oneLine(c.Secrets, err.Error()))
}
