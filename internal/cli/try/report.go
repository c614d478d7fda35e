package try

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"http_loader/internal/cli/terminal"
	"http_loader/internal/engine"
	"http_loader/internal/engine/status"
	"http_loader/internal/secret"
)

// How much is shown unless all is asked for.
const (
	recordsShown = 3
	textShown    = 400
)

// relevantHeader matches the headers of a response that bear on how it is read, and on what is asked next and when.
var relevantHeader = regexp.MustCompile(`(?i)^(content-type|link|location|www-authenticate)$|retry|limit|next|cursor|page|continu|total`)

// A report prints a poll step by step. One goroutine at a time uses it.
type report struct {
	out     io.Writer
	full    bool
	secrets *secret.Set

	exchanges, records int
	last               status.Exchange // whose records are coming
	shown              int             // of them
}

// line prints a text under a label. All text goes through here, as most of it is a server's.
func (r *report) line(label, text string) {
	for line := range strings.Lines(strings.ReplaceAll(strings.TrimSpace(text), "\r\n", "\n")) {
		fmt.Fprintf(r.out, "  %-10s%s\n", label, terminal.Safe(strings.TrimSuffix(line, "\n")))
		label = ""
	}
}

func (r *report) title(format string, args ...any) {
	fmt.Fprintf(r.out, "\n%s\n", terminal.Safe(fmt.Sprintf(format, args...)))
}

// brief puts the start of a text on one line.
func (r *report) brief(text string) string {
	if r.full {
		return text
	}
	if runes := []rune(text); len(runes) > textShown {
		text = string(runes[:textShown]) + "…"
	}
	return lineBreak.ReplaceAllString(text, " ")
}

var lineBreak = regexp.MustCompile(`\r?\n\s*`)

func (r *report) heading(src *engine.Source) {
	c := src.Config()
	fmt.Fprintf(r.out, "Input %s\n", terminal.Safe(c.Name))
	switch ways := src.SignsIn(); {
	case c.Local:
		r.line("path", strings.Join(c.Paths, "\n"))
	case len(ways) > 0:
		r.line("signs in", "by "+strings.Join(ways, " and ")+", added to each request as it is sent")
	default:
		r.line("signs in", "only by what the requests below hold")
	}
}

func (r *report) exchange(e status.Exchange) {
	r.exchanges, r.records, r.last, r.shown = r.exchanges+1, r.records+e.Records, e, 0
	if e.Method == "" {
		r.title("Read %d", r.exchanges)
	} else {
		r.title("Request %d", r.exchanges)
	}
	r.request(e)
	if e.Status != 0 {
		took := time.Duration(e.Seconds * float64(time.Second)).Round(100 * time.Microsecond)
		r.line("response", fmt.Sprintf("%d %s, %s in %s", e.Status, http.StatusText(e.Status), terminal.Plural(e.Bytes, "byte"), took))
		r.header(e.Header, func(name string) bool { return r.full || relevantHeader.MatchString(name) })
		r.line("", r.brief(e.Body))
	}
	r.line("failure", e.Error)
	switch {
	case e.Duplicates > 0:
		r.line("records", fmt.Sprintf("%d, after dropping %s", e.Records, terminal.Plural(e.Duplicates, "duplicate")))
	case e.Records > 0 || e.Error == "":
		r.line("records", fmt.Sprint(e.Records))
	}
}

func (r *report) request(e status.Exchange) {
	if e.Method == "" {
		r.line("file", e.URL)
		return
	}
	r.line(e.Method, e.URL)
	r.header(e.RequestHeader, func(string) bool { return true })
	r.line("", r.brief(e.RequestBody))
}

func (r *report) header(header http.Header, wanted func(name string) bool) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			if wanted(name) {
				r.line("", name+": "+value)
			}
		}
	}
}

// record masks before it cuts, as a secret that is cut would not be recognised.
func (r *report) record(line []byte) {
	if r.full || r.shown < recordsShown {
		r.shown++
		r.line("", r.brief(r.secrets.Mask(string(bytes.TrimSpace(line)))))
	}
}

// why prints what follows the last exchange and why, once.
func (r *report) why() {
	if more := r.last.Records - r.shown; more > 0 {
		r.line("", fmt.Sprintf("and %d more, which --full shows", more))
	}
	r.line("next", r.last.Why)
	r.last = status.Exchange{}
}

func (r *report) keptBack(e status.Exchange) {
	r.title("The poll would go on with this, which is beyond --pages")
	r.request(e)
}

func (r *report) nextPoll(e status.Exchange) {
	switch {
	case e.URL != "":
		r.title("The next poll would start with this, if it were now")
		r.request(e)
	case !e.At.IsZero():
		r.title("The next poll is not due before %s", e.At.Format(time.RFC3339))
	}
}

func (r *report) total() {
	r.title("%s in all. The saved position is unchanged.", terminal.Plural(r.records, "record"))
}
