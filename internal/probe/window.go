package probe

import (
	"context"
	"slices"
	"strings"
	"time"

	"http_loader/template"
)

// usualSince are tried as the name of the start, where the request has none.
var usualSince = []string{"since", "from", "start_time", "start_date", "created_after"}

const afterwards = " The first poll begins at start_from. If events can appear over two minutes late, set overlap or delay."

func (r *Result) findWindow(ctx context.Context, s *session, first page, clock *clock) Finding {
	filters := func(request, keys Keys, format string) bool {
		return s.filters(ctx, slices.Concat(request, r.Records.Keys, r.Paging.Keys, keys), first, clock, stepOf(format))
	}
	if bounds := givenBounds(r.Request); bounds != nil {
		var keys Keys
		r.Request, keys = windowed(r.Request, bounds)
		works := filters(r.Request, keys, bounds[0].format)
		keys = keys.With(Key{"start_from", bounds[0].at.UTC().Format(time.RFC3339)})
		if len(bounds) == 2 { // the API is known to take a range as long as that
			keys = keys.With(Key{"window", short(max(time.Minute, bounds[1].at.Sub(bounds[0].at)))})
		}
		if works {
			return finding(Verified, keys, "The request's times now follow the polls, and a later start left older events out."+afterwards)
		}
		return finding(Guessed, keys, "The request's times now follow the polls, but no response showed that they filter."+afterwards)
	}
	if clock != nil && len(first.events) > 0 {
		format := "rfc3339"
		if text := template.Format(clock.path.in(first.events[0])); !strings.ContainsAny(text, "-:/") {
			format = formatOf(text, clock.times(first.events)[0])
		}
		for _, name := range usualSince {
			request, keys := windowed(r.Request, []bound{{param: &param{name: name}, format: format}})
			if filters(request, keys, format) {
				return finding(Verified, keys.With(Key{"start_from", "24h"}), "This parameter left older events out."+afterwards)
			}
		}
	}
	return finding(Open, nil, "No time parameter was found, so a poll may read old events again, and drop them by their id. "+
		"If the API has one, put it in the request with a real time, and run init again.")
}

// filters reports whether a start just before the newest event of the first page keeps that event and
// leaves the older ones out. A response that is merely empty could be that to a format misread.
func (s *session) filters(ctx context.Context, keys Keys, first page, clock *clock, step time.Duration) bool {
	before := clock.times(first.events)
	if len(before) == 0 {
		return false
	}
	newest := slices.MaxFunc(before, time.Time.Compare)
	start := newest.Truncate(step).Add(-step)
	tooOld := func(t time.Time) bool { return t.Before(start.Add(-step)) }
	if !slices.ContainsFunc(before, tooOld) {
		return false
	}
	pages, _ := s.try(ctx, keys.With(Key{"start_from", start.UTC().Format(time.RFC3339)}, Key{"overlap", "0s"}, Key{"sweep", "0s"}), 1)
	after := clock.times(distinct(pages...)) // none after a refusal
	return slices.ContainsFunc(after, newest.Equal) && !slices.ContainsFunc(after, tooOld)
}

// short writes 24h, and not 24h0m0s.
func short(d time.Duration) string {
	return strings.Replace(strings.TrimSuffix(d.Truncate(time.Minute).String(), "0s"), "h0m", "h", 1)
}
