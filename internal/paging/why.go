package paging

import "http_loader/internal/config"

// The values of Step.Why.
const (
	whyTemplates = "the templates render the next request from this response, after pull_interval"
	whyStop      = "the stop template is true, so nothing more is asked"
	whyAgain     = "the request failed, so it is asked again"
	whyForgotten = "the server refused the request, so the next one is rendered as if it were the first"

	whyOnePage   = "there is no pagination, so this is the only page"
	whyNoMore    = "has_more_path is false, so this is the last page"
	whyNoToken   = "no new link or cursor is offered, so this is the last page"
	whyEmptyPage = "the page is empty, so it is the last"
	whyResume    = "this is the last page for now, and the next poll goes on from its link or cursor"
	whyEndless   = "too many pages in a row were empty, so the next one is left to the next poll"
	whyMaxPages  = "max_pages is reached, so the rest is left to the next poll"
	whyUnwanted  = "this page was asked for ahead of time, and is not needed"

	whyHalved    = "the window holds too much, so each half of it is asked for"
	whyStartOver = "the paging cannot go on from here, so it starts again at its first page"
	whySkipped   = "the rest cannot be had, so what follows it is asked for"

	whySetUp  = "setup_url has been called, so the first poll starts"
	whyItems  = "items of the list are left, and each_url fetches them"
	whyRelist = "an item was refused, so the list is read again for it"

	whyNarrowed    = "the batch fails while others succeed, so each half of it is asked for"
	whySetAside    = "the item fails while others succeed, so it goes to the dead-letter queue"
	whyScouting    = "an item keeps failing, so the list is searched for another to compare it with"
	whyOthersWork  = "another item succeeds, so the one that keeps failing is asked for again"
	whyOthersFail  = "another item fails too, so the fault may be the API's"
	whyStillQueued = "the item still fails, so it stays in the dead-letter queue"
	whyNewLink     = "an item in the dead-letter queue was refused, so its page is read again for a fresh link"
	whyRedelivered = "the item leaves the dead-letter queue"
)

var whyNext = map[config.Style]string{
	config.LinkPaging:   "the Link header offers a next page",
	config.URLPaging:    "the response offers a next URL",
	config.CursorPaging: "cursor_path gives a cursor to the next page",
	config.PagePaging:   "no page has proved to be the last, so the next number is asked for",
	config.OffsetPaging: "no page has proved to be the last, so the offset moves past this one",
}
