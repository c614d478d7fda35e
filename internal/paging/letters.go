package paging

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"http_loader/internal/deadletter"
	"http_loader/internal/decode"
	"http_loader/internal/secret"
	"http_loader/storage"
	"http_loader/template"
)

// fresherGap is the least time from an attempt at a letter to one for a fresher item, whose link may not last
// until the letter is due.
const fresherGap = 30 * time.Minute

// childLetters is what a planner knows of its children in the dead-letter queue, which is too long to go
// through for every unit.
type childLetters struct {
	// known says that due and nextAt are what the queue gave, less the letters that were tried since.
	known     bool
	due       []deadletter.Letter
	nextAt    time.Time
	notBefore time.Time
	// leaving holds the letters that have been fetched, and stay in the queue until their events are delivered.
	leaving map[string]bool
	added   int // in this run

	// search is for a fresh link, or nil. Relinked is the letter for which the last one found it.
	search   *linkSearch
	relinked string
}

// A storedItem is a letter's data: the item, and what templates read of its page.
type storedItem struct {
	Item    json.RawMessage `json:"item"`
	ID      []byte          `json:"id"`
	Base    string          `json:"base"`
	TriedAt time.Time       `json:"tried_at"`
	// Bookmark is where the item was listed, in the paging that Style names.
	Bookmark bookmark `json:"bookmark"`
	Style    string   `json:"style,omitempty"`

	Index     int                `json:"index"`
	Variables template.Variables `json:"variables"`
	Page      *exchange          `json:"page"`
	Window    *template.Window   `json:"window,omitempty"`
	Cursor    token              `json:"cursor,omitzero"`
}

func letterFor(id storage.ID) deadletter.Letter { return deadletter.New(deadletter.Child, id[:]) }

// storeItem returns the data of an item's letter.
func (d *declared) storeItem(it item, from listing, triedAt time.Time) ([]byte, error) {
	data := from.scope.data
	page := &exchange{
		Method: data.Request.Method, URL: data.Request.URL.String(), Status: data.Response.StatusCode,
		SentAt: *data.LastRequestTime, ReceivedAt: *data.LastResponseTime,
	}
	var body *template.Need
	for _, t := range []*template.Template{d.Source.Children.URL, d.Source.Children.Body, d.Source.Header} {
		if t == nil {
			continue
		}
		reads := t.Reads()
		if body = body.Merge(reads.Body); reads.RequestHeader {
			page.RequestHeader = data.Request.Header
		}
		if reads.ResponseHeader {
			page.Header = data.Response.Header.Clone()
			page.Header.Del("Set-Cookie")
		}
	}
	var requestErr, responseErr error
	page.RequestBody, requestErr = json.Marshal(data.Request.Body)
	page.Body, responseErr = decode.Prune(data.Response.Body, body)
	text, err := json.Marshal(storedItem{
		Item: it.text, ID: it.id[:], Base: from.base.String(), TriedAt: triedAt.UTC(), Bookmark: from.bookmark, Style: d.style.name,
		Index: data.Index, Variables: from.scope.vars, Page: page, Window: data.Window, Cursor: token{data.Cursor},
	})
	return []byte(d.Source.Secrets.Seal(string(text))), errors.Join(requestErr, responseErr, err)
}

var errStoredItem = errors.New("the letter's item is damaged")

// recallItem undoes storeItem.
func (d *declared) recallItem(l deadletter.Letter) (it item, from listing, triedAt time.Time, err error) {
	var stored storedItem
	if json.Unmarshal([]byte(d.Source.Secrets.Unseal(string(l.Data))), &stored) != nil || len(stored.ID) != len(it.id) || stored.Page == nil {
		return it, from, triedAt, errStoredItem
	}
	from.scope = scope{data: template.Data{Index: stored.Index}, vars: stored.Variables}
	if from.base, err = url.Parse(stored.Base); err != nil || from.scope.recall(stored.Page) != nil {
		return it, from, triedAt, errStoredItem
	}
	from.scope.data.Window, from.scope.data.Cursor = stored.Window, stored.Cursor.value
	if from.bookmark = stored.Bookmark; stored.Style != d.style.name {
		from.bookmark = bookmark{span: stored.Bookmark.span, Since: stored.Bookmark.Start}
	}
	return item{stored.Item, storage.ID(stored.ID)}, from, stored.TriedAt, nil
}

func (d *declared) masked(text string) string { return secret.MaskNamed(d.Source.Secrets.Mask(text)) }

// name tells a reader which child a request is for.
func (r *itemRequest) name(ctx context.Context) string {
	value := decode.Parse(r.items[0].text)
	if id, _ := first(ctx, r.d.Source.Events.IDPath, value); id != nil { // without one, the item itself is shown
		value = id
	}
	name := "item " + decode.Excerpt(r.d.masked(template.Format(value)))
	if r.attempt == nil {
		return name
	}
	endpoint := r.d.masked(secret.Endpoint(r.attempt.request.URL))
	if _, whole := value.(map[string]any); whole {
		return endpoint
	}
	return name + " at " + endpoint
}

// addLetter puts a request's one item in the queue.
func (d *declared) addLetter(ctx context.Context, r *itemRequest, cause error) (err error) {
	l := letterFor(r.items[0].id).Failed(d.masked(cause.Error()))
	l.Name = r.name(ctx)
	if l.Data, err = d.storeItem(r.items[0], r.listing, time.Now()); err != nil {
		return err
	}
	if err := d.putLetters(ctx, l); err != nil {
		return err
	}
	d.letters.added++
	d.Log.Warn(fmt.Sprintf("%s keeps failing while others succeed, so it goes to the dead-letter queue, "+
		"from which it will be tried again: %s", l.Name, l.Reason))
	return nil
}

func (d *declared) putLetters(ctx context.Context, letters ...deadletter.Letter) error {
	if len(letters) > 0 {
		d.letters.known = false
	}
	return d.Letters.Put(ctx, letters...)
}

// shortfall is the error with which a single poll ends if it has set children aside.
func (d *declared) shortfall() error {
	if !d.Once || d.letters.added == 0 {
		return nil
	}
	return fmt.Errorf("%d of the list's items could not be fetched, and went to the dead-letter queue", d.letters.added)
}

// queuedItems returns the items of a page that are in the queue.
func (d *declared) queuedItems(records *decode.Batch) ([]item, error) {
	if d.childReader == nil || d.Letters.Len() == 0 {
		return nil, nil
	}
	return itemsOf(records, func(id storage.ID) bool {
		_, queued := d.Letters.Get(letterFor(id).ID)
		return queued
	})
}

// refreshLetters gives letters the items that the list has for them now, where those have changed. The
// letter that is sought, if any, is then due.
func (d *declared) refreshLetters(ctx context.Context, from listing, items []item, sought string) error {
	var changed []deadletter.Letter
	for _, it := range items {
		l, queued := d.Letters.Get(letterFor(it.id).ID)
		if !queued || d.letters.leaving[l.ID] {
			continue
		}
		old, _, triedAt, _ := d.recallItem(l) // one that is damaged is replaced
		text, err := json.Marshal(json.RawMessage(it.text))
		if err == nil && bytes.Equal(text, old.text) {
			continue
		}
		if l.Data, err = d.storeItem(it, from, triedAt); err != nil {
			return err
		}
		if l.ID == sought {
			d.letters.relinked = sought
		}
		if l.ID == sought || time.Since(triedAt) >= fresherGap {
			l.Due = time.Time{}
		}
		changed = append(changed, l)
	}
	return d.putLetters(ctx, changed...)
}

// letterDue reports whether a letter is to be tried now, or else when one is. That is the zero time if not known.
func (d *declared) letterDue() (due bool, at time.Time) {
	c, now := &d.letters, time.Now()
	if !c.known || len(c.due) == 0 && !c.nextAt.IsZero() && !now.Before(c.nextAt) {
		maps.DeleteFunc(c.leaving, func(id string, _ bool) bool {
			_, queued := d.Letters.Get(id)
			return !queued
		})
		c.due, c.nextAt = d.Letters.Due(deadletter.Child)
		turn := func(l deadletter.Letter) int {
			if l.ID == c.relinked { // its link may not last
				return 0
			}
			return l.Tries
		}
		slices.SortStableFunc(c.due, func(a, b deadletter.Letter) int { return turn(a) - turn(b) })
		c.known = true
	}
	for len(c.due) > 0 && c.leaving[c.due[0].ID] {
		c.due = c.due[1:]
	}
	switch {
	case d.triage.errorsInRow >= mostErrors: // until a request of the poll has succeeded
		return false, time.Time{}
	case len(c.due) == 0 && c.search == nil:
		return false, c.nextAt
	case now.Before(c.notBefore):
		return false, c.notBefore
	}
	return true, time.Time{}
}

// nextLetter returns the unit for the letter that is due, or for a page in search of its link, or nil.
func (d *declared) nextLetter(ctx context.Context) Unit {
	if page := d.nextOfSearch(ctx); page != nil || len(d.letters.due) == 0 {
		return page
	}
	r := &redelivery{itemRequest: itemRequest{d: d}, letter: d.letters.due[0]}
	it, from, _, err := d.recallItem(r.letter)
	if err != nil {
		return unrendered{r, "each_url", err}
	}
	if !d.calendar.On && d.memory.Clock.At == 0 {
		d.memory.Clock.tick()
	}
	from.dating, _ = d.dating(&lane{bookmark: bookmark{span: span{End: time.Now()}}})
	r.items, r.listing = []item{it}, from
	return r.rendered(ctx, r)
}

// A redelivery is the unit for a letter.
type redelivery struct {
	itemRequest
	letter deadletter.Letter
}

func (r *redelivery) Finish(ctx context.Context, reply *Reply) Step {
	d := r.d
	d.triage.aside = false
	d.restLetters(reply)
	v := r.judge(ctx, reply)
	receipt := r.receipt()
	dates, err := d.lookUp(ctx, []storage.ID{receipt})
	if err != nil {
		return Step{Err: err, GivenUp: true, Why: whyAgain}
	}
	if dates[0] != 0 {
		return r.leave(Step{Moved: true})
	}
	if v.Err != nil && v.action != skipAction {
		return r.failed(ctx, v, reply)
	}
	step, err := r.take(ctx, v, reply)
	if err != nil {
		return Step{Err: err, GivenUp: true, Why: whyAgain}
	}
	if v.Err == nil {
		d.Log.Info(r.letter.Name + " has been fetched after all, and leaves the dead-letter queue as its events are delivered")
	}
	step.Seen = append(step.Seen, storage.Sighting{ID: receipt, At: r.dating.at})
	return r.leave(step)
}

// receipt is an id that is saved as seen with the letter's events. The letter is removed only after that, and
// a crash in between must not repeat them.
func (r *redelivery) receipt() (id storage.ID) {
	sum := sha256.Sum256(fmt.Append(nil, r.letter.ID, r.letter.Since.UnixNano()))
	return storage.ID(sum[:len(id)])
}

func (r *redelivery) leave(step Step) Step {
	c := &r.d.letters
	if c.leaving == nil {
		c.leaving = map[string]bool{}
	}
	c.leaving[r.letter.ID] = true
	step.Redelivered, step.Why = []string{r.letter.ID}, whyRedelivered
	return step
}

// restLetters leaves the poll as much time as a request for a letter has taken.
func (d *declared) restLetters(reply *Reply) {
	if !d.Once {
		d.letters.notBefore = time.Now().Add(reply.ReceivedAt.Sub(reply.SentAt))
	}
}

// failed puts the letter off. The source waits only if the failure concerns every request.
func (r *redelivery) failed(ctx context.Context, v verdict, reply *Reply) Step {
	d, c := r.d, &r.d.letters
	l, relinked := r.letter, c.relinked == r.letter.ID
	if relinked {
		l.Tries, c.relinked = max(0, l.Tries-1), "" // the old link and the new are one try
	}
	l = l.Failed(d.masked(v.Err.Error()))
	var err error
	if r.items != nil {
		l.Data, err = d.storeItem(r.items[0], r.listing, time.Now())
	}
	if err == nil {
		err = d.Letters.Put(ctx, l)
	}
	if err != nil {
		return Step{Err: err, GivenUp: true, Why: whyAgain}
	}
	if c.due = c.due[1:]; c.nextAt.IsZero() || l.Due.Before(c.nextAt) {
		c.nextAt = l.Due
	}
	if concernsAll(v.Step, reply) {
		return Step{Err: v.Err, Wait: v.Wait, Throttled: v.Throttled, Retry: v.Retry, GivenUp: true, Why: whyStillQueued}
	}
	// Without id_path, an item with another link is another item.
	if v.suspectsLink(reply) && !relinked && d.Source.Events.IDPath != nil {
		c.search = d.searchLink(r.items[0].id, r.bookmark)
	}
	d.Log.Debug(l.Name + " stays in the dead-letter queue: " + l.Reason)
	return Step{Why: whyStillQueued}
}
