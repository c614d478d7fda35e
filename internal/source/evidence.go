package source

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"http_loader/internal/decode"
	"http_loader/internal/httpclient"
	"http_loader/internal/httpclient/ratelimit"
)

// A response is a page only if it shows that. One with events does, unless it complains. One without any does if it
// looks like the API's good answers. Otherwise it is asked for again, and if it stays the same:
//
//   - it is a failure if it differs in three ways, where one of them may be that events were to be expected;
//   - else a kind that can read the range again later takes it as Provisional;
//   - else it is asked for during oddPatience, and then taken for the API's way of saying that it has nothing.

var (
	// ErrNotYet matches what has a request made again, and is no error. Its Failure is Transient and Paced.
	ErrNotYet = errors.New("it is asked again")
	// ErrNoPage matches the failure of an answer without events that is unlike the API's good ones.
	ErrNoPage = errors.New("the response is no page")
)

const (
	// readyPatience is how long a 202 is no error.
	readyPatience = 5 * time.Minute
	oddPatience   = 2 * time.Minute
	// oddProof is how long an answer must stay odd, with good pages in between, for one range to prove it good.
	oddProof = time.Hour
	// A doubtful answer is asked for again so often, and one with null events more often.
	asksInDoubt, asksForNulls = 2, 5
	longestAskGap             = 30 * time.Second
	failingWeight             = 3
)

// An Expectation is what a kind knows of a response, beyond what its body shows.
type Expectation struct {
	// Handled says that the user's templates or hooks take the next request from it, so it may be no page by design.
	Handled bool
	// Offers says that it has a link or a cursor, which a server gives only with a page.
	Offers bool
	// Owed weighs the reasons to expect events: 1 after a full page, 2 after the server has said that there are more.
	// It is -1 after a short page.
	Owed int
	// Rereads says that the kind can go on, and read this again later. Reread says that it is doing so.
	Rereads, Reread bool
}

// A Witness gives the Expectation of a response. It is asked only where there is doubt.
type Witness interface {
	Expect(ctx context.Context, r *Response) Expectation
}

// Expect implements Witness, for a response of which all is known beforehand.
func (e Expectation) Expect(context.Context, *Response) Expectation { return e }

// A trial is one response being weighed against the Looks of its like.
type trial struct {
	*Core
	*Response
	attempt *Attempt
	looks   *Looks
	witness Witness
}

// again has the request made once more, a little later each time.
func (t trial) again(why string) error {
	a := t.attempt
	if a.asks == 0 {
		a.askedSince = time.Now()
	}
	t.Delay = min(time.Second<<min(a.asks, 10), longestAskGap)
	a.asks++
	return fmt.Errorf("%s, so %w", why, ErrNotYet)
}

func (t trial) askedFor(patience time.Duration) bool {
	return t.attempt.asks > 0 && time.Since(t.attempt.askedSince) >= patience
}

// notReady returns what follows a 202.
func (t trial) notReady() error {
	if location := t.Reply.Header.Get("Location"); location != "" {
		u, err := ParseURL(location, t.Reply.URL)
		if err != nil {
			return fmt.Errorf("status 202, with a Location that cannot be followed: %w", err)
		}
		t.attempt.location = &httpclient.Request{Method: http.MethodGet, URL: u, Header: t.attempt.Request.Header}
	}
	if t.askedFor(readyPatience) {
		return fmt.Errorf("status 202: the answer is still not ready after %s", readyPatience)
	}
	err := t.again("status 202: the answer is not ready")
	if asked := ratelimit.ServerWait(t.Reply.Status, t.Reply.Header, t.Reply.ReceivedAt); asked > 0 {
		t.Delay = asked
	}
	return err
}

// weigh returns nil for a successful response that shows itself to be a page.
func (t trial) weigh(ctx context.Context) error {
	o, records := t.Reply.Page.Outline, t.Reply.Page.Records
	if o == nil || t.Trusting {
		return nil
	}
	if err := t.partialSearch(o); err != nil {
		return err
	}
	tally := records.Tally()
	hasEvents := tally.Met > tally.Nulls || records.Len() > 0 || records == nil && o.Filled
	if o.Whole && !o.Array {
		// An object that is a record as it stands can only be told from an error by what other answers have been.
		mayBeError := t.Config.Declared && !t.looks.Objects && t.complaint(o) != ""
		if t.hasEventFields(tally) || !t.looks.Paged && !o.Filled && !t.lacksEventFields(tally) && !mayBeError {
			t.looks.Objects = true
			return nil
		}
		hasEvents = o.Filled && !t.looks.Arrays
	}
	if hasEvents {
		return t.weighEvents(o, tally.Nulls)
	}
	return t.weighNothing(ctx, o)
}

// hasEventFields reports whether some event has the id or the time that the config names, and lacksEventFields whether none
// has either. Both are false if it names neither.
func (t trial) hasEventFields(tally decode.Tally) bool {
	reader := t.attempt.reader
	return reader.ID != nil && tally.NoID < tally.Met || reader.Time != nil && tally.NoTime < tally.Met
}

func (t trial) lacksEventFields(tally decode.Tally) bool {
	reader := t.attempt.reader
	return (reader.ID != nil || reader.Time != nil) && tally.Met > 0 && !t.hasEventFields(tally)
}

// partialSearch fails the answer in which Elasticsearch and OpenSearch say that hits are missing.
func (t trial) partialSearch(o *decode.Outline) error {
	if !slices.ContainsFunc(o.Members, func(m decode.Member) bool { return m.Path[0] == "_shards" }) {
		return nil
	}
	for _, m := range o.Members {
		if name := m.Name(); (name == "._shards.failed" || name == ".timed_out") && !decode.IsEmpty(m.Value) {
			const format = "the search has not covered all shards (%s is %v)"
			if t.attempt.asks < asksInDoubt {
				return t.again(fmt.Sprintf(format, name, m.Value))
			}
			return fmt.Errorf(format, name, m.Value)
		}
	}
	return nil
}

// complaint returns the text of the errors that a body reports, unless error_path says what those are.
func (t trial) complaint(o *decode.Outline) string {
	if t.Config.ErrorPath != nil || decode.IsEmpty(o.Complaint) {
		return ""
	}
	return t.Excerpt(o.Complaint)
}

func (t trial) weighEvents(o *decode.Outline, nulls int) error {
	if complaint := t.complaint(o); complaint != "" && !o.Whole {
		if err := t.weighComplaint(complaint, nulls); err != nil {
			return err
		}
	} else if name := t.looks.alarm(o, t.attempt.reader.Need); name != "" && t.attempt.asks < asksInDoubt && t.canSift() {
		t.partial = true
		return t.again("the page has " + name + ", which those before it had not")
	}
	t.looks.learn(o, true)
	return nil
}

// canSift reports whether a page's events can be delivered now, and dropped as repeats when it is read again.
func (t trial) canSift() bool {
	_, delivers := t.witness.(Pager)
	return delivers && t.Reader.Identify && !t.Config.Lists
}

// weighComplaint asks again for a page that has errors beside its events, until they prove to last.
func (t trial) weighComplaint(complaint string, nulls int) error {
	known, asks := gist(complaint) == t.looks.Complaint, asksInDoubt
	switch {
	case known:
		asks = min(nulls, 1)
	case nulls > 0:
		asks = asksForNulls
	}
	if t.attempt.asks < asks {
		return t.again("the page has errors beside its events: " + complaint)
	}
	t.looks.Complaint = gist(complaint)
	t.Show("the API keeps reporting errors beside its events, which may lack what these name: " + complaint)
	if nulls > 0 {
		t.Lost(fmt.Sprintf("%d events are lost unless a later reading brings them: the API keeps giving null for them, and says: %s", nulls, complaint))
	}
	return nil
}

func (t trial) weighNothing(ctx context.Context, o *decode.Outline) error {
	complaint, stray, odd := t.complaint(o), t.strayList(ctx, o), t.looks.oddityOf(o, t.attempt.reader.Need)
	if o.Listed && gist(complaint) == t.looks.Complaint && t.Reply.Page.Records.Tally().Nulls == 0 {
		complaint = ""
	}
	if complaint == "" && stray == "" && odd.weight() == 0 {
		t.looks.learn(o, false)
		return nil
	}
	switch expected := t.witness.Expect(ctx, t.Response); {
	case expected.Handled:
		return nil
	case complaint != "":
		return fmt.Errorf("status %d, but the body has an error in place of events (set error_path if it is none): %s", t.Reply.Status, complaint)
	case stray != "":
		return fmt.Errorf("the body has nothing where the events are looked for, though it has a list of them at %.100s", stray)
	case expected.Offers:
		return nil
	default:
		return t.weighOdd(o, odd, expected)
	}
}

// strayList returns the path of a list of events beside the place where they are looked for in vain.
func (t trial) strayList(ctx context.Context, o *decode.Outline) string {
	for _, m := range o.Members {
		list, _ := m.Value.(decode.List)
		if s, _ := signOf(m); o.Named || list.First == nil || t.looks.knows(s) || m.ReadBy(t.attempt.reader.Need) {
			continue
		}
		if t.attempt.reader.Recognises(ctx, list.First) {
			return m.Name()
		}
	}
	return ""
}

func (t trial) weighOdd(o *decode.Outline, odd oddity, expected Expectation) error {
	l, weight := t.looks, odd.weight()
	compared := l.Paged
	switch {
	case expected.Owed == 1 && expected.Rereads && odd == l.Odd: // a full page may be the last, and this may be how it is idle
	case expected.Owed > 0:
		weight += expected.Owed
	case expected.Owed == 0 && compared && l.Idle && odd != oddity{Listless: true}:
		weight += 2 // it has another way to say that it has nothing
	case expected.Owed == 0 && compared && l.Idle:
		weight++
	}
	// The first list of all can be held against nothing, and an answer that is known to be in doubt has been asked for again.
	asks := asksInDoubt
	if !compared && o.Listed || expected.Rereads && odd == l.Odd && expected.Owed <= 0 {
		asks = 0
	} else if weight == 1 && odd.Listless {
		asks = 1
	}
	const unlike = "has no events, and is unlike this API's pages"
	byTemplate := t.Reply.Page.Records == nil
	switch {
	case t.attempt.asks < asks:
		return t.again("the response " + unlike)
	case weight >= failingWeight && (compared || !byTemplate):
		return fmt.Errorf("%w: it %s (if the API says so that it has nothing, have error_action give \"empty\"): %s", ErrNoPage, unlike,
			t.Excerpt(string(t.Reply.Page.JSON)))
	case expected.Reread && odd == l.Odd && l.Relieved && time.Since(l.OddSince) >= oddProof:
		l.Settle()
	case expected.Rereads:
		if odd != l.Odd {
			l.Mixed = l.Odd != oddity{}
			l.Odd, l.OddSince = odd, time.Now().Truncate(time.Second)
		}
		t.Provisional, l.Relieved = true, l.Relieved && (expected.Reread || expected.Owed != 0)
		return nil
	case !compared && (odd != oddity{Listless: true}):
		return nil
	case (weight > 1 || !odd.Listless) && !t.askedFor(oddPatience):
		return t.again("the response " + unlike)
	}
	l.learn(o, false)
	return nil
}
