package paged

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
	"http_loader/internal/source"
	"http_loader/internal/source/paged/style"
	"http_loader/storage"
	"http_loader/template"
)

// fresherGap is the least time from an attempt at a letter to one for a fresher item, whose link may not last
// until the letter is due.
const fresherGap = 30 * time.Minute

// childLetters is what a planner knows of its children in the dead-letter queue, which is too long to go
// through for every task.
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
	Page      *source.Exchange   `json:"page"`
	Window    *template.Window   `json:"window,omitempty"`
	Cursor    style.Token        `json:"cursor,omitzero"`
}

func letterFor(id storage.ID) deadletter.Letter { return deadletter.New(deadletter.Child, id[:]) }

// storeItem returns the data of an item's letter.
func (d *planner) storeItem(it item, from listing, triedAt time.Time) ([]byte, error) {
	data := from.scope.Data
	page := &source.Exchange{
		Method: data.Request.Method, URL: data.Request.URL.String(), Status: data.Response.StatusCode,
		SentAt: *data.LastRequestTime, ReceivedAt: *data.LastResponseTime,
	}
	var body *template.Need
	for _, t := range []*template.Template{d.child.URL, d.child.Body, d.Config.Header} {
		if t == nil {
			continue
		}
		reads := t.Reads()
		body = body.Merge(reads.Body)
		if reads.RequestHeader {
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
		Item: it.text, ID: it.id[:], Base: from.base.String(), TriedAt: triedAt.UTC(), Bookmark: from.bookmark, Style: d.style.Name,
		Index: data.Index, Variables: from.scope.Vars, Page: page, Window: data.Window, Cursor: style.Token{Value: data.Cursor},
	})
	return []byte(d.Config.Secrets.Seal(string(text))), errors.Join(requestErr, responseErr, err)
}

var errStoredItem = errors.New("the letter's item is damaged")

// recallItem undoes storeItem.
func (d *planner) recallItem(l deadletter.Letter) (it item, from listing, triedAt time.Time, err error) {
	var stored storedItem
	if json.Unmarshal([]byte(d.Config.Secrets.Unseal(string(l.Data))), &stored) != nil || len(stored.ID) != len(it.id) || stored.Page == nil {
		return it, from, triedAt, errStoredItem
	}
	from.scope = source.Scope{Data: template.Data{Index: stored.Index}, Vars: stored.Variables}
	from.base, err = url.Parse(stored.Base)
	if err != nil || from.scope.Recall(stored.Page) != nil {
		return it, from, triedAt, errStoredItem
	}
	from.scope.Data.Window, from.scope.Data.Cursor = stored.Window, stored.Cursor.Value
	from.bookmark = stored.Bookmark
	if stored.Style != d.style.Name {
		from.bookmark = bookmark{Span: stored.Bookmark.Span, Since: stored.Bookmark.Start}
	}
	return item{stored.Item, storage.ID(stored.ID)}, from, stored.TriedAt, nil
}

func (d *planner) masked(text string) string { return secret.MaskNamed(d.Config.Secrets.Mask(text)) }

// name tells a reader which child a request is for.
func (q *itemRequest) name(ctx context.Context) string {
	value := decode.Parse(q.items[0].text)
	if id, _ := source.First(ctx, q.d.Config.Events.IDPath, value); id != nil { // without one, the item itself is shown
		value = id
	}
	name := "item " + decode.Excerpt(q.d.masked(template.Format(value)))
	if q.attempt.Request == nil {
		return name
	}
	endpoint := q.d.masked(secret.Endpoint(q.attempt.Request.URL))
	if _, whole := value.(map[string]any); whole {
		return endpoint
	}
	return name + " at " + endpoint
}

// addLetter puts a request's one item in the queue.
func (d *planner) addLetter(ctx context.Context, q *itemRequest, cause error) (err error) {
	l := letterFor(q.items[0].id).Failed(d.masked(cause.Error()))
	l.Name = q.name(ctx)
	l.Data, err = d.storeItem(q.items[0], q.listing, time.Now())
	if err != nil {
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

func (d *planner) putLetters(ctx context.Context, letters ...deadletter.Letter) error {
	if len(letters) > 0 {
		d.letters.known = false
	}
	return d.Letters.Put(ctx, letters...)
}

// shortfall is the error with which a single poll ends if it has set children aside.
func (d *planner) shortfall() error {
	if !d.Once || d.letters.added == 0 {
		return nil
	}
	return fmt.Errorf("%d of the list's items could not be fetched, and went to the dead-letter queue", d.letters.added)
}

// queuedItems returns the items of a page that are in the queue.
func (d *planner) queuedItems(records *decode.Batch) ([]item, error) {
	if !d.Config.Lists || d.Letters.Len() == 0 {
		return nil, nil
	}
	return itemsOf(records, func(id storage.ID) bool {
		_, queued := d.Letters.Get(letterFor(id).ID)
		return queued
	})
}

// refreshLetters gives letters the items that the list has for them now, where those have changed. The
// letter that is sought, if any, is then due.
func (d *planner) refreshLetters(ctx context.Context, from listing, items []item, sought string) error {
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
		l.Data, err = d.storeItem(it, from, triedAt)
		if err != nil {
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
func (d *planner) letterDue() (due bool, at time.Time) {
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

// nextLetter returns the task for the letter that is due, or for a page in search of its link, or nil.
func (d *planner) nextLetter(ctx context.Context) source.Task {
	if page := d.nextOfSearch(ctx); page != nil || len(d.letters.due) == 0 {
		return page
	}
	q := &redelivery{itemRequest: itemRequest{d: d}, letter: d.letters.due[0]}
	it, from, _, err := d.recallItem(q.letter)
	if err != nil {
		q.unfit = err
		return q
	}
	if !d.Config.Windowed && d.Memory.Clock.At == 0 {
		d.Memory.Clock.Tick()
	}
	from.dating = d.dating(time.Now())
	q.items, q.listing = []item{it}, from
	return q
}

// A redelivery is the task for a letter.
type redelivery struct {
	itemRequest
	letter deadletter.Letter
}

func (q *redelivery) Finish(ctx context.Context, reply *source.Reply) source.Step {
	d := q.d
	d.triage.aside = false
	d.restLetters(reply)
	r := q.classify(ctx, reply)
	receipt := q.receipt()
	dates, err := d.LookUp(ctx, []storage.ID{receipt})
	if err != nil {
		return source.Failure{Err: err}.Restart(source.WhyAgain)
	}
	if dates[0] != 0 {
		return q.leave(source.Step{Moved: true})
	}
	if r.Err != nil && r.Action != source.SkipAction {
		return q.failed(ctx, r)
	}
	step, err := q.take(ctx, r)
	if err != nil {
		return source.Failure{Err: err}.Restart(source.WhyAgain)
	}
	if r.Err == nil {
		d.Log.Info(q.letter.Name + " has been fetched after all, and leaves the dead-letter queue as its events are delivered")
	}
	step.Seen = append(step.Seen, storage.Sighting{ID: receipt, At: q.dating.At})
	return q.leave(step)
}

// receipt is an id that is saved as seen with the letter's events. The letter is removed only after that, and
// a crash in between must not repeat them.
func (q *redelivery) receipt() (id storage.ID) {
	sum := sha256.Sum256(fmt.Append(nil, q.letter.ID, q.letter.Since.UnixNano()))
	return storage.ID(sum[:len(id)])
}

func (q *redelivery) leave(step source.Step) source.Step {
	c := &q.d.letters
	if c.leaving == nil {
		c.leaving = map[string]bool{}
	}
	c.leaving[q.letter.ID] = true
	step.Redelivered, step.Why = []string{q.letter.ID}, whyRedelivered
	return step
}

// restLetters leaves the poll as much time as a request for a letter has taken.
func (d *planner) restLetters(reply *source.Reply) {
	if !d.Once {
		d.letters.notBefore = time.Now().Add(reply.ReceivedAt.Sub(reply.SentAt))
	}
}

// failed puts the letter off. The source waits only if the failure concerns every request.
func (q *redelivery) failed(ctx context.Context, r *source.Response) source.Step {
	d, c := q.d, &q.d.letters
	l, relinked := q.letter, c.relinked == q.letter.ID
	if relinked {
		l.Tries, c.relinked = max(0, l.Tries-1), "" // the old link and the new are one try
	}
	l = l.Failed(d.masked(r.Err.Error()))
	var err error
	if q.items != nil {
		l.Data, err = d.storeItem(q.items[0], q.listing, time.Now())
	}
	if err == nil {
		err = d.Letters.Put(ctx, l)
	}
	if err != nil {
		return source.Failure{Err: err}.Restart(source.WhyAgain)
	}
	c.due = c.due[1:]
	if c.nextAt.IsZero() || l.Due.Before(c.nextAt) {
		c.nextAt = l.Due
	}
	if concernsAll(r.Failure, r.Reply) {
		return r.Restart(whyStillQueued)
	}
	// Without id_path, an item with another link is another item.
	if suspectsLink(r) && !relinked && d.Config.Events.IDPath != nil {
		c.search = d.searchLink(q.items[0].id, q.bookmark)
	}
	d.Log.Debug(l.Name + " stays in the dead-letter queue: " + l.Reason)
	return source.Step{Outcome: source.Skip, Why: whyStillQueued}
}
