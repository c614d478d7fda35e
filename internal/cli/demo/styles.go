package demo

import "net/http"

// An endpoint is one style of paging. What it takes and gives is for the index page.
type endpoint struct {
	method, path string
	takes, gives string
	auth         scheme
	style        func(*query) page
}

var endpoints = []endpoint{
	{
		method: http.MethodGet, path: "/v1/next-url", auth: open, style: nextURL,
		takes: "[?since=TIME&limit=N]",
		gives: `{"events": [...], "next": URL}; after the last event, next is where to ask again`,
	},
	{
		method: http.MethodGet, path: "/v1/pages", auth: open, style: pageNumbers,
		takes: "[?page=N&limit=N]",
		gives: "[...]; pages count from 1, and the last one fills up as events arrive",
	},
	{
		method: http.MethodGet, path: "/v1/link", auth: bearer, style: linkHeader,
		takes: "[?since=TIME&limit=N]",
		gives: `[...] and Link: <URL>; rel="next"; after the last event, that is where to ask again`,
	},
	{
		method: http.MethodPost, path: "/v1/search", auth: bearer, style: search,
		takes: ` with JSON {"range": {"from": TIME[, "to": TIME]}[, "offset": N, "limit": N]}`,
		gives: `{"hits": [...], "total": N}; offsets count from 0`,
	},
	{
		method: http.MethodGet, path: "/v1/cursor", auth: session, style: cursor,
		takes: "?from=TIME[&to=TIME&limit=N&cursor=CURSOR]",
		gives: `{"events": [...], "paging": {"cursor": CURSOR or null}}; send the same from and to with a cursor`,
	},
	{
		method: http.MethodGet, path: "/v1/page-key", auth: bearer, style: pageKey,
		takes: "?from=TIME[&to=TIME&limit=N], then ?page_key=KEY",
		gives: `{"events": [...], "page_key": KEY or null}; send nothing else with a key`,
	},
	{
		method: http.MethodGet, path: "/v1/since", auth: oauth2, style: sinceFilter,
		takes: "[?since=TIME]",
		gives: `{"events": [...]}, all in one response`,
	},
}

func nextURL(q *query) page {
	events, next := q.follow()
	return page{events: events, under: "events", beside: fields{"next": next}}
}

func pageNumbers(q *query) page {
	limit := q.limit()
	return page{events: q.all().skip(q.position("page", 1) * limit).take(limit)}
}

func linkHeader(q *query) page {
	events, next := q.follow()
	return page{events: events, link: next}
}

func search(q *query) page {
	matches := q.within("range.from", "range.to")
	events := matches.skip(q.position("offset", 0)).take(q.limit())
	return page{events: events, under: "hits", beside: fields{"total": matches.size()}}
}

func cursor(q *query) page {
	earlier, offset := q.openBookmark("cursor")
	for _, bound := range []string{"from", "to"} {
		if earlier != nil && earlier.Get(bound) != q.values.Get(bound) {
			q.failf("%s differs from that of the request which gave this cursor", bound)
		}
	}
	events, next := q.bookmarked(offset)
	return page{events: events, under: "events", beside: fields{"paging": fields{"cursor": next}}}
}

func pageKey(q *query) page {
	earlier, offset := q.openBookmark("page_key")
	if earlier != nil {
		if len(q.values) > 0 {
			q.failf("page_key must be the only parameter")
		}
		q.values = earlier
	}
	events, next := q.bookmarked(offset)
	return page{events: events, under: "events", beside: fields{"page_key": next}}
}

func sinceFilter(q *query) page {
	return page{events: q.since("since"), under: "events"}
}
