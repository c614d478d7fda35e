package config

import (
	"time"

	"http_loader/internal/decode/timefmt"
	"http_loader/template"
)

// Style is a way of paging.
type Style string

// The values of the key pagination.
const (
	NoPaging     Style = "none"
	LinkPaging   Style = "link"
	URLPaging    Style = "next_url"
	CursorPaging Style = "cursor"
	PagePaging   Style = "page"
	OffsetPaging Style = "offset"
)

const (
	maxPageSize    = 1_000_000
	maxConcurrency = 64
)

// Paging says how a declared source gets from one page to the next.
type Paging struct {
	Style         Style
	LinkRel       string
	NextURLPath   *template.Query
	NextURLHeader []string
	CursorPath    *template.Query
	CursorParam   string
	CursorOnly    bool
	HasMorePath   *template.Query
	PageParam     string
	OffsetParam   string
	First         int
	LimitParam    string
	Limit         int // 0: none is sent
	MaxPages      int // 0: no limit
	Concurrency   int
}

func (p *Paging) pages() bool { return p.Style != "" && p.Style != NoPaging }

// Windows says how a declared source asks for a range of time.
type Windows struct {
	// On says that it does. Closed says that it also tells the server where a range ends.
	On, Closed bool

	SinceParam, UntilParam string
	Format                 timefmt.Format
	StartFrom              Moment
	Size                   time.Duration // 0: a poll is one window
	Delay, Overlap, Sweep  time.Duration
	Retention              time.Duration // 0: unknown
	MaxResults             int           // 0: no limit
}

func (s *Source) pagingKeys() group {
	p := &s.Paging
	const many = 1_000_000_000
	return group{"Paging", []key{
		{"pagination", choice(&p.Style, NoPaging, LinkPaging, URLPaging, CursorPaging, PagePaging, OffsetPaging), "",
			"How the API pages. See [declared sources](sources.md)."},
		{"link_rel", text(&p.LinkRel), "next", "For `link`: the relation that leads on."},
		{"next_url_path", query(&p.NextURLPath), "", "For `next_url`: the next URL in the body."},
		{"next_url_header", list(&p.NextURLHeader), "", "For `next_url`: the header that holds it."},
		{"cursor_path", query(&p.CursorPath), "", "For `cursor`: the next cursor in the body."},
		{"cursor_param", text(&p.CursorParam), "", "Where the cursor is sent. Or let a template read `.Cursor`."},
		{"cursor_only", flag(&p.CursorOnly), "off", "Send the cursor with no other parameter."},
		{"has_more_path", query(&p.HasMorePath), "", "False on the last page."},
		{"page_param", text(&p.PageParam), "page", "For `page`: where the number is sent."},
		{"offset_param", text(&p.OffsetParam), "offset", "For `offset`: where it is sent."},
		{"first", count(&p.First, 0, many), "", "The first page number or offset. Unset: 1 or 0."},
		{"limit_param", text(&p.LimitParam), "limit", "Where `limit` is sent."},
		{"limit", count(&p.Limit, 1, maxPageSize), "", "The page size to ask for."},
		{"max_pages", count(&p.MaxPages, 0, many), "", "Pages in one poll. The rest wait for the next."},
		{"concurrency", count(&p.Concurrency, 1, maxConcurrency), "1",
			"Requests under way at once, for windows, numbered pages and children."},
	}}
}

func (s *Source) windowKeys() group {
	w := &s.Windows
	return group{"Time windows", []key{
		{"since_param", text(&w.SinceParam), "", "Where a window's start is sent. Or let a template read `.Window.Start`."},
		{"until_param", text(&w.UntilParam), "", "Where its end is sent. Or let a template read `.Window.End`."},
		{"param_time_format", timeFormat(&w.Format), "rfc3339",
			"How both are written, in UTC: `rfc3339`, `rfc3339_ms`, `unix`, `unix_ms`, or [another format](bodies.md#times)."},
		{"start_from", parsed("time or duration", &w.StartFrom, ParseMoment), "24h",
			"Where a source with no saved position starts: a time, or a duration back."},
		{"window", duration(&w.Size), "", "The longest window to ask for. Unset: a poll is one window."},
		{"delay", duration(&w.Delay), "0s", "Windows end this long before now."},
		{"overlap", duration(&w.Overlap), "2m", "Each poll reads this much again, for events that arrive late."},
		{"sweep", duration(&w.Sweep), "2h", "Once an hour, a poll reads this much again. `0s` turns it off."},
		{"retention", duration(&w.Retention), "", "How far back the API reaches. What is older is reported as lost."},
		{"max_results", count(&w.MaxResults, 1, 1_000_000_000), "",
			"The most that the API gives for one window. A window that reaches it is halved. Unset: `limit`, if there is no pagination."},
	}}
}
