package tape

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"http_loader/internal/client"
	"http_loader/internal/secret"
)

const (
	// A body is masked a chunk at a time. Its last part, which is longer than any secret, goes with the next.
	chunkSize, chunkOverlap = 256 << 10, 16 << 10
	// tokenLength is the length from which a value that only looks like a credential is masked in a body too.
	// A shorter one, such as a cookie that says "true", would turn up in events.
	tokenLength = 16
	// maxLayers and maxZstdWindow are as much as a source itself unpacks.
	maxLayers, maxZstdWindow = 3, 128 << 20
)

// Patterns of credentials that a server hands out in a body, before any request has shown them to be ones.
// Each starts with a literal, as searching a large body is slow otherwise.
var handedOut = []*regexp.Regexp{
	regexp.MustCompile(`("(?:access|refresh|id|session)(?:_t|T)oken"\s*:\s*")[^"\\]+(?:\\.[^"\\]*)*`),
	regexp.MustCompile(`(X-(?:Amz|Goog)-(?:Signature|Security-Token)=)[\w%+/=*-]+`),
	regexp.MustCompile(`(sig=)[\w%+/=*-]{32,}`),
}

// A scrubber masks one exchange.
type scrubber struct {
	known *secret.Set
	// suspect is what looks like a credential in the exchange, and tokens the part that no event holds by chance.
	suspect, tokens *secret.Set
}

func newScrubber(known *secret.Set, r *client.Request, response http.Header) scrubber {
	s := scrubber{known, secret.NewSet(""), secret.NewSet("")}
	s.suspect.AddRequest("request", r.URL, r.Header, r.Body)
	for scope, header := range map[string]http.Header{"request ": r.Header, "response ": response} {
		for name := range header {
			if value := header.Get(name); secret.Sensitive(name) && !strings.HasSuffix(name, "Cookie") && len(value) >= tokenLength {
				s.tokens.AddHeader(scope+name, value)
			}
		}
	}
	for _, cookie := range (&http.Response{Header: response}).Cookies() {
		if len(cookie.Value) >= tokenLength {
			s.tokens.Add(cookie.Name, cookie.Value)
		}
	}
	return s
}

// events masks a text that may hold events, which should otherwise stay as they are.
func (s scrubber) events(text string) string {
	text = s.tokens.Mask(s.known.Mask(text))
	for _, pattern := range handedOut {
		text = pattern.ReplaceAllString(text, "${1}"+secret.Hidden)
	}
	return text
}

// text masks any other text.
func (s scrubber) text(text string) string { return s.suspect.Mask(s.events(text)) }

// header keeps the names of the cookies that are set, for a script that looks for one.
func (s scrubber) header(header http.Header) http.Header {
	header = header.Clone()
	for name, values := range header {
		for i, value := range values {
			switch {
			case name == "Set-Cookie":
				cookie, _, _ := strings.Cut(value, "=")
				values[i] = s.text(cookie) + "=" + secret.Hidden
			case secret.Sensitive(name):
				values[i] = secret.Hidden
			default:
				values[i] = s.text(value)
			}
		}
	}
	return header
}

// scrub copies a body with its secrets masked, also inside gzip and zstd.
func scrub(to io.Writer, from io.Reader, mask func(string) string, layer int) error {
	body := bufio.NewReader(from)
	start, _ := body.Peek(4) // a fault is met again by the next read
	switch magic := string(start); {
	case strings.HasPrefix(magic, "\x1f\x8b") && layer < maxLayers:
		content, err := gzip.NewReader(body)
		if err != nil {
			return err
		}
		packer := gzip.NewWriter(to)
		return errors.Join(scrub(packer, content, mask, layer+1), packer.Close())
	case magic == "\x28\xb5\x2f\xfd" && layer < maxLayers:
		content, err := zstd.NewReader(body, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		defer content.Close()
		packer, _ := zstd.NewWriter(to, zstd.WithEncoderConcurrency(1)) // the option is valid
		return errors.Join(scrub(packer, content, mask, layer+1), packer.Close())
	case magic == "PK\x03\x04": // a zip cannot be read as a stream, and any change would break it
		_, err := body.WriteTo(to)
		return err
	}
	return scrubText(to, body, mask)
}

func scrubText(to io.Writer, from io.Reader, mask func(string) string) error {
	for rest := ""; ; {
		chunk, err := io.ReadAll(io.LimitReader(from, chunkSize))
		if err != nil {
			return err
		}
		text := mask(rest + string(chunk))
		if len(chunk) < chunkSize {
			_, err := io.WriteString(to, text)
			return err
		}
		end := max(0, len(text)-chunkOverlap)
		if _, err := io.WriteString(to, text[:end]); err != nil {
			return err
		}
		rest = text[end:]
	}
}
