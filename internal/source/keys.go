package source

import (
	"fmt"
	"slices"
	"strings"

	"http_loader/internal/config"
	"http_loader/internal/decode"
	"http_loader/internal/decode/timefmt"
	"http_loader/template"
)

// Groups implements config.Schema.
func (c *Config) Groups() []config.Group {
	groups := []config.Group{c.requestKeys(), c.timingKeys(), c.outputKeys(), c.bodyKeys(), c.failureKeys()}
	for _, kind := range slices.Backward(c.kinds) {
		groups = append(groups, kind.Keys(c)...)
	}
	return append(groups, c.Client.Groups()...)
}

// A FormatOwner is a Kind with values of its own for the key format.
type FormatOwner interface{ Formats() []decode.Format }

// FormatValue makes a value that is one of the formats of bodies, or one of more.
func FormatValue(field *decode.Format, more ...decode.Format) config.Value {
	return config.Choice(field, append(decode.Formats(), more...)...)
}

func (c *Config) moreFormats() (formats []decode.Format) {
	for _, kind := range c.kinds {
		if owner, owns := kind.(FormatOwner); owns {
			formats = append(formats, owner.Formats()...)
		}
	}
	return formats
}

func charset(field *string) config.Value {
	return config.Parsed("text", field, func(name string) (string, error) { return name, decode.CheckCharset(name) })
}

func columns(field *[]string) config.Value {
	return config.Repeatable(config.Parsed("list", field, func(text string) ([]string, error) {
		names := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\n", ","), ",")
		for i := range names {
			names[i] = strings.TrimSpace(names[i])
			if names[i] == "" || slices.Contains(names[:i], names[i]) {
				return nil, fmt.Errorf("column %d needs a name of its own", i+1)
			}
		}
		return names, nil
	}))
}

func (c *Config) requestKeys() config.Group {
	return config.Group{Title: "Request", Keys: []config.Key{
		{Name: "url", Value: config.Address(config.Template(&c.URL, template.URL, nil)), Help: "Where to ask. Required."},
		{Name: "method", Value: config.Template(&c.Method, template.Header, nil), Help: "GET, or POST when there is a body."},
		{Name: "header", Value: config.Sent(config.Repeatable(config.Template(&c.Header, template.Header, nil))),
			Help: "One `Name: value` a line. The key may be repeated, and may be spelt `headers`."},
		{Name: "body", Value: config.Sent(config.Template(&c.Body, template.Body, nil)), Help: "The request's body."},
		{Name: "store_response_body", Value: config.Template(&c.StoreResponseBody, template.Text, nil),
			Help: "What to store as the last response's body. Unset: all of a body up to 32 KiB, " +
				"and of a larger one the parts that the templates read."},
	}}
}

func (c *Config) timingKeys() config.Group {
	return config.Group{Title: "Timing", Keys: []config.Key{
		{Name: "wait", Value: config.Template(&c.Wait, template.Text, config.Valid(config.ParseDuration)), Help: "Time to wait once, at start."},
		{Name: "pull_interval", Value: config.Template(&c.PullInterval, template.Text, config.PositiveDuration), Default: "1s",
			Help: "Time from a response to the next request. For a declared source, the time between polls, `60s` by default."},
		{Name: "jitter", Value: config.Duration(&c.Jitter), Help: "Up to this much is added to it for a declared source. Unset: a tenth."},
		{Name: "stop", Value: config.Template(&c.Stop, template.Text, config.Valid(config.ParseBool)),
			Help: "When true, the response's records are delivered and the input idles."},
		{Name: "exit_on_stop", Value: config.Flag(&c.ExitOnStop), Default: "off", Help: "Fluent Bit exits once all inputs with this key have stopped."},
	}}
}

func (c *Config) outputKeys() config.Group {
	return config.Group{Title: "Records", Keys: []config.Key{
		{Name: "records", Value: config.Query(&c.Events.Records),
			Help: "Where the events are, such as `.items`. Each becomes one flat record. " +
				"Without `out`, a declared source takes `.`."},
		{Name: "time_path", Value: config.Query(&c.Events.TimePath), Help: "An event's time, which becomes the record's."},
		{Name: "time_format", Value: config.TimeFormat(&c.Bodies.TimeFormat),
			Help: "How that time is written. Unset: RFC 3339 and its usual variants, or epoch s, ms, µs or ns."},
		{Name: "time_zone", Value: config.Parsed("time zone", &c.Bodies.TimeZone, timefmt.LoadZone),
			Help: "Such as `America/New_York`: the [zone](bodies.md#time-zones) of times that name none, of abbreviations, " +
				"and of the bounds that are sent. Unset: UTC."},
		{Name: "id_path", Value: config.Query(&c.Events.IDPath), Help: "An event's id, which may be several values. Each id is delivered once."},
		{Name: "on_change", Value: config.Choice(&c.OnChange, IgnoreChanges, DeliverChanges), Default: string(IgnoreChanges),
			Help: "With `deliver`, an id comes again whenever its content [differs from the last time](sources.md#events-that-change)."},
		{Name: "id_field", Value: idField(&c.Bodies.IDField),
			Help: "Adds a member of this name to each record: a [hex id](completeness.md#id_field) that is the same on every run and node, " +
				"for a destination's `id_key`."},
		{Name: "envelope", Value: config.Flag(&c.Bodies.Envelope), Default: "off",
			Help: "Wrap each event: `event`, `ts`, `source`, `endpoint`, and `meta` with `request_id` and `id`."},
		{Name: "source_tag", Value: config.Text(&c.Bodies.SourceTag), Help: "Becomes the member `source` of each record that has none, or of its envelope."},
		{Name: "out", Value: config.Template(&c.Out, template.Out, nil), Default: "{{toJson .Response.Body}}",
			Help: "An object is one record, an array gives `index` and `value` for each element, anything else `value`. " +
				"Not together with `format`, nor with the keys above but `id_field`."},
		{Name: "skip", Value: config.Template(&c.Skip, template.Text, config.Valid(config.ParseBool)),
			Default: "{{or (ge .Response.StatusCode 400) (empty .Response.Body)}}",
			Help:    "When true, the response gives no records. With `records` there is no default."},
	}}
}

func (c *Config) bodyKeys() config.Group {
	return config.Group{Title: "Bodies", Keys: []config.Key{
		{Name: "format", Value: FormatValue(&c.Events.Format, c.moreFormats()...), Default: string(decode.AutoFormat),
			Help: "How a [body](bodies.md) or a [file](files.md) is read. `syslog` and `grok` are for files, and `sse` for [streams](streams.md)."},
		{Name: "csv_columns", Value: columns(&c.Bodies.Columns),
			Help: "Names the columns of a [CSV](bodies.md#csv) that has no header, between commas or one a line."},
		{Name: "compression", Value: config.Choice(&c.Bodies.Compression, decode.AutoCompression, decode.Uncompressed, decode.Gzip, decode.Zstd, decode.Zip),
			Default: string(decode.AutoCompression), Help: "How a downloaded file is packed. `Content-Encoding` is always undone."},
		{Name: "charset", Value: charset(&c.Bodies.Charset),
			Help: "Such as `windows-1252`, for text that declares none or the wrong one. Unset: as declared, else UTF-8."},
		{Name: "max_response_size", Value: config.Size(&c.Bodies.MaxSize), Default: "1GiB", Help: "A larger body, once decompressed, is a failure."},
	}}
}

func (c *Config) failureKeys() config.Group {
	return config.Group{Title: "Failures", Keys: []config.Key{
		{Name: "retry", Value: config.Template(&c.Retry, template.Text, config.Valid(config.ParseBool)), Default: "false",
			Help: "When true, the same request is sent again. Network errors always are."},
		{Name: "max_retries", Value: config.Template(&c.MaxRetries, template.Text, config.Valid(config.ParseCount)), Default: "1",
			Help: "Further attempts before the request counts as failed."},
		{Name: "on_error", Value: config.Choice(&c.OnError, OnErrorRepeat, OnErrorAdvance, OnErrorReset),
			Help: "What follows a 4xx other than 401, 403, 408 and throttling. The default is `repeat`, " +
				"`advance` when a request template reads `.Response.StatusCode`, and `reset` with a time window."},
		{Name: "error_path", Value: config.Query(&c.ErrorPath), Help: "An error inside a successful response. Anything but null, false or empty is one."},
		{Name: "error_action", Value: config.Query(&c.ErrorAction),
			Help: "Given `.status`, `.body` and `.headers` of a failure, gives `retry`, `throttle`, `reset`, `skip` or null."},
	}}
}
