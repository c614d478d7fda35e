package source

import (
	"http_loader/internal/decode"
	"http_loader/internal/decode/unzstd"
)

// NewReader returns the reader of one kind of response. It has the settings in r, and those that the keys give.
func (o Options) NewReader(r decode.Reader, events Events) *decode.Reader {
	c := o.Config
	r.Format, r.Compression, r.Charset = events.Format, c.Bodies.Compression, c.Bodies.Charset
	r.MaxSize, r.Dir, r.Decoders, r.Habit = c.Bodies.MaxSize, o.SpoolDir, &unzstd.Pool{}, &decode.Habit{}
	r.Need = r.Need.Merge(c.classifyNeed())
	r.Time, r.TimeFormat = decode.NewField(events.TimePath), c.Bodies.TimeFormat
	r.ID, r.Identify = decode.NewField(events.IDPath), r.Identify || events.IDPath != nil
	switch {
	case r.Events != nil:
	case events.Records != nil:
		r.Events = decode.Records(events.Records)
	default:
		r.Events = decode.Out(c.Out)
	}
	if r.Items {
		r.Encoding = decode.JSONLines
		return &r
	}
	r.Encoding, r.SourceTag, r.Settings.Columns = o.Encoding, c.Bodies.SourceTag, c.Bodies.Columns
	r.Dated = c.CheckCoverage() == nil
	r.IDField, r.Salt, r.KeepIDs = c.Bodies.IDField, o.Salt(), c.Extension.KeepIDs
	if c.Bodies.Envelope {
		r.Envelope = c.Name
	}
	return &r
}
