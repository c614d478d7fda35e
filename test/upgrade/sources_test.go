package upgrade

type keys = map[string]string

// A source is an input that the release ran, and what must happen after the upgrade. The fixture was made
// from its keys, so change neither without the other.
type source struct {
	keys keys
	// failFrom is the event at which the API failed for the release, which left a run half read.
	failFrom int
	// delivered is the last event that the release delivered.
	delivered int
	// resumesWith is how the first request after the upgrade starts. It shows that the position was used, as the saved
	// ids alone would hide a fresh start.
	resumesWith string
}

var sources = map[string]source{
	"template": {
		keys: keys{
			"url": `http://api.test/events?after={{default 0 (get_variable "after")}}` +
				`{{if has_variable "began"}}&began={{(get_variable "began").Year}}&body={{default 0 .Response.Body.next}}{{end}}`,
			"skip": `{{with .Response.Body.next}}{{set_variable "after" .}}` +
				`{{set_variable "began" (mustToDate "2006" "2020")}}false{{else}}true{{end}}`,
			"records": ".items",
		},
		failFrom: 7, delivered: 6, resumesWith: "/events?after=6&began=2020&body=6",
	},
	"cursor": {
		keys: keys{
			"url": "http://api.test/events", "records": ".items",
			"pagination": "cursor", "cursor_path": ".next", "cursor_param": "after",
		},
		delivered: eventsBefore, resumesWith: "/events?after=14",
	},
	"link-with-secret": {
		keys:     keys{"url": "http://api.test/events?key={{secrets.API_KEY}}", "records": ".items", "pagination": "link"},
		failFrom: 7, delivered: 6, resumesWith: "/events?after=6&key=" + apiKey,
	},
	"windows-half-read": {
		keys: windows, failFrom: 10, delivered: 8,
		resumesWith: "/events?repeat=1&from=2020-01-01T05%3A59%3A59Z&to=2020-01-01T11%3A59%3A59Z&after=8",
	},
	"windows-at-rest": {
		keys: windows, delivered: eventsBefore,
		resumesWith: "/events?repeat=1&from=2020-01-01T13", // the overlap
	},
	"pages": {
		keys:     keys{"url": "http://api.test/events?repeat=1", "records": ".items", "id_path": ".n", "pagination": "page"},
		failFrom: 10, delivered: 9, resumesWith: "/events?repeat=1&page=4",
	},
	"offsets": {
		keys:     keys{"url": "http://api.test/events", "records": ".items", "id_path": ".n", "pagination": "offset"},
		failFrom: 10, delivered: 9, resumesWith: "/events?offset=9",
	},
	// The first request is not for /subscribe, which the release has called.
	"children": {
		keys: keys{
			"url": "http://api.test/index", "records": ".items", "id_path": ".n",
			"pagination": "cursor", "cursor_path": ".next", "cursor_param": "after",
			"each_url": "/event?n={{.Item.n}}", "each_records": ".items", "setup_url": "http://api.test/subscribe",
		},
		failFrom: 8, delivered: 7, resumesWith: "/index?after=6",
	},
	"script-half-read": {keys: script, failFrom: 7, delivered: 6, resumesWith: "/events?after=6"},
	"script-at-rest":   {keys: script, delivered: eventsBefore, resumesWith: "/events?after=14"},
	"files":            {keys: keys{"path": "*.log"}, delivered: eventsBefore},
	"refresh-token": {
		keys: keys{
			"url": "http://api.test/events", "records": ".items",
			"pagination": "cursor", "cursor_path": ".next", "cursor_param": "after",
			"oauth2_token_url": "http://api.test/token", "oauth2_client_id": "app", "oauth2_client_secret": "secret-of-the-app",
			"oauth2_refresh_token": "from-the-config",
		},
		delivered: eventsBefore, resumesWith: "/token",
	},
}

var windows = keys{
	"url": "http://api.test/events?repeat=1", "records": ".items", "id_path": ".n", "time_path": ".time",
	"pagination": "cursor", "cursor_path": ".next", "cursor_param": "after",
	"since_param": "from", "until_param": "to", "window": "6h", "overlap": "90m", "start_from": "2020-01-01T00:00:00Z",
}

var script = keys{"url": "http://api.test/events", "script": "hooks.js"}

const hooks = `
function buildRequest(ctx) { return { query: { after: ctx.state.last } }; }
function parseResponse(ctx, response) { return response.body.items.map((item) => ({ ts: item.time, event: item })); }
function getNextPage(ctx, request, response) { return response.body.next ? { url: "/events?after=" + response.body.next } : null; }
function commitState(ctx, events) { return { last: events.at(-1)?.event.n }; }
`
