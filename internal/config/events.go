package config

import (
	"slices"

	"http_loader/internal/decode"
	"http_loader/internal/decode/timefmt"
	"http_loader/template"
)

// Events says how the events of one kind of response are found, and what identifies them.
type Events struct {
	Format   decode.Format
	Records  *template.Query
	TimePath *template.Query
	IDPath   *template.Query
}

// Bodies holds what applies to every kind of response.
type Bodies struct {
	Compression decode.Compression
	Charset     string
	MaxSize     int64
	TimeFormat  timefmt.Format
	Envelope    bool
	SourceTag   string
}

// Children says how the items of a list are fetched.
type Children struct {
	URL, Body *template.Template
	Batch     int // 0: .Item is one item, not a list
	Events    Events
}

// Setup is a request that is made once, before the first poll.
type Setup struct {
	Method, URL, Body *template.Template
}

// format makes a value that is one of the formats of bodies or, with path, of those for files only.
func format(field *decode.Format, forFiles ...decode.Format) value {
	v := choice(field, append([]decode.Format{decode.AutoFormat, decode.JSON, decode.NDJSON, decode.CSV, decode.XML, decode.Text}, forFiles...)...)
	return needingPath(v, func() bool { return slices.Contains(forFiles, *field) })
}

func charset(field *string) value {
	return parsed("text", field, func(name string) (string, error) { return name, decode.CheckCharset(name) })
}

func timeFormat(field *timefmt.Format) value { return parsed("time format", field, timefmt.New) }

func (s *Source) outputKeys() group {
	return group{"Records", []key{
		{"records", query(&s.Events.Records), "",
			"Where the events are, such as `.items`. Each becomes one flat record. " +
				"Without `out`, a declared source takes `.`."},
		{"time_path", query(&s.Events.TimePath), "", "An event's time, which becomes the record's."},
		{"time_format", timeFormat(&s.Bodies.TimeFormat), "",
			"How that time is written. Unset: RFC 3339 and its usual variants, or epoch s, ms, µs or ns."},
		{"id_path", query(&s.Events.IDPath), "", "An event's id, which may be several values. Each id is delivered once."},
		{"envelope", flag(&s.Bodies.Envelope), "off",
			"Wrap each event: `event`, `ts`, `source`, `endpoint`, and `meta` with `request_id` and `id`."},
		{"source_tag", text(&s.Bodies.SourceTag), "", "Becomes the member `source` of each record that has none, or of its envelope."},
		{"out", tmpl(&s.Out, template.Out, nil), "{{toJson .Response.Body}}",
			"An object is one record, an array gives `index` and `value` for each element, anything else `value`. " +
				"Not together with the keys above, nor with `format`."},
		{"skip", tmpl(&s.Skip, template.Text, check(ParseBool)),
			"{{or (ge .Response.StatusCode 400) (empty .Response.Body)}}",
			"When true, the response gives no records. With `records` there is no default."},
	}}
}

func (s *Source) bodyKeys() group {
	return group{"Bodies", []key{
		{"format", format(&s.Events.Format, syslogFormat, grokFormat), string(decode.AutoFormat),
			"How a [body](bodies.md) or a [file](files.md) is read. `syslog` and `grok` are for files."},
		{"compression", choice(&s.Bodies.Compression, decode.AutoCompression, decode.Uncompressed, decode.Gzip, decode.Zstd, decode.Zip),
			string(decode.AutoCompression), "How a downloaded file is packed. `Content-Encoding` is always undone."},
		{"charset", charset(&s.Bodies.Charset), "",
			"Such as `windows-1252`, for text that declares none or the wrong one. Unset: as declared, else UTF-8."},
		{"max_response_size", size(&s.Bodies.MaxSize), "1GiB", "A larger body, once decompressed, is a failure."},
	}}
}

func (s *Source) childKeys() group {
	c := &s.Children
	return group{"Children", []key{
		{"each_url", tmpl(&c.URL, template.URL, nil), "",
			"Fetched for each item of the list that `records` gives, which is `.Item`. It may be relative."},
		{"each_body", tmpl(&c.Body, template.Body, nil), "", "Makes that request a POST with this body."},
		{"each_batch", count(&c.Batch, 1, maxPageSize), "", "Fetch up to this many items at once; `.Item` is then a list."},
		{"each_records", query(&c.Events.Records), ".", "Where the events are in what is fetched."},
		{"each_id_path", query(&c.Events.IDPath), "", "The id of such an event."},
		{"each_time_path", query(&c.Events.TimePath), "", "Its time. Unset: the item's."},
		{"each_format", format(&c.Events.Format), string(decode.AutoFormat), "How what is fetched is read."},
		{"setup_url", tmpl(&s.Setup.URL, template.URL, nil), "", "Called once, signed in, before the first poll."},
		{"setup_method", tmpl(&s.Setup.Method, template.Header, nil), "POST", "Its method."},
		{"setup_body", tmpl(&s.Setup.Body, template.Body, nil), "", "Its body."},
	}}
}
