package initcmd

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"http_loader/template"
)

// usualLimits are tried as the name of the page size, where the request has none.
var usualLimits = []string{"limit", "per_page"}

// findPaging returns the paging, and all the events that it has seen.
func (r *Result) findPaging(ctx context.Context, s *session, first page) (Finding, []event) {
	var size Keys
	base := r.Request.With(r.Records.Keys...)
	limit, _ := findParam(paramsOf(r.Request), limitName)
	if n, err := strconv.Atoi(template.Format(limit.value)); err == nil && n > 0 {
		size, r.Request = Keys{{"limit_param", limit.name}, {"limit", strconv.Itoa(n)}}, r.Request.without(limit)
	}
	style, pages := s.verify(ctx, base.With(hasMore(first)...), offered(first, base))
	sample := first
	if style == nil && len(first.events) > 1 {
		base, sample = s.shrink(ctx, base, first, size.Get("limit_param"))
		style, pages = s.verify(ctx, base.With(hasMore(sample)...), append(offered(sample, base), numbered(sample, base)...))
	}
	events := distinct(append(pages, first)...)
	styles := offered(sample, base)
	if style == nil && len(styles) == 0 {
		return finding(Open, Keys{{"pagination", "none"}}.With(size...), "No second page was found. If the API does have pages, "+
			"events beyond the first are MISSED until its pagination is set here."), events
	}
	rest := slices.Concat(hasMore(sample), size)
	if style == nil {
		return finding(Guessed, styles[0].With(rest...), "The response points to this, but it gave no second page of new events. "+
			"Check it against the API's manual."), events
	}
	return finding(Verified, style.With(rest...), "The second page had %d further events.", gain(pages)), events
}

func gain(pages []page) int { return len(distinct(pages...)) - len(distinct(pages[0])) }

// verify returns the first style that leads to a second page, most of whose events are new.
func (s *session) verify(ctx context.Context, base Keys, styles []Keys) (Keys, []page) {
	for _, style := range styles {
		pages, err := s.try(ctx, base.With(style...), 2)
		if _, refused := errors.AsType[refusal](err); refused && len(pages) == 1 && style.Get("pagination") == "cursor" {
			style = style.With(Key{"cursor_only", "on"})
			pages, _ = s.try(ctx, base.With(style...), 2) // a failure leaves one page
		}
		if len(pages) == 2 && len(pages[0].events) > 0 && 2*gain(pages) > len(pages[1].events) {
			return style, pages
		}
	}
	return nil, nil
}

// shrink asks for a smaller page, so that there is a second one even where the first held every event.
func (s *session) shrink(ctx context.Context, base Keys, first page, name string) (Keys, page) {
	names, size := usualLimits, len(first.events)/2
	if name != "" {
		names = []string{name}
	}
	for _, name := range names {
		smaller := base.With(Key{"limit_param", name}, Key{"limit", strconv.Itoa(size)})
		pages, _ := s.try(ctx, smaller.With(Key{"pagination", "none"}), 1) // a refusal gives no page
		if len(pages) == 1 && len(pages[0].events) == size {
			return smaller, pages[0]
		}
	}
	return base, first
}
