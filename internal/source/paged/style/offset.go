package style

import (
	"cmp"

	"http_loader/internal/config"
)

// offset counts events.
type offset struct{ param string }

func (*offset) name() string { return "offset" }

func (o *offset) keys() []config.Key {
	return []config.Key{{Name: "offset_param", Value: config.Text(&o.param), Default: "offset", Help: "For `offset`: where it is sent."}}
}

func (o *offset) style(common Common) Style {
	// An empty page with more after it is one that the server has filtered away whole.
	s := numbered(o.param, common.First, func(count int) int { return cmp.Or(count, common.Limit) })
	s.ByEvents, s.Why = true, "no page has proved to be the last, so the offset moves past this one"
	return s
}
