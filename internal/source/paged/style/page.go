package style

import (
	"context"
	"fmt"

	"http_loader/internal/config"
	"http_loader/internal/source"
)

// page counts pages.
type page struct{ param string }

func (*page) name() string { return "page" }

func (p *page) keys() []config.Key {
	return []config.Key{{Name: "page_param", Value: config.Text(&p.param), Default: "page", Help: "For `page`: where the number is sent."}}
}

func (p *page) style(common Common) Style {
	if !common.FirstGiven {
		common.First = 1
	}
	s := numbered(p.param, common.First, func(int) int { return 1 })
	s.Name += fmt.Sprintf(", %s %d", common.LimitParam, common.Limit) // the numbers of pages of another size would pass over events
	s.Why = "no page has proved to be the last, so the next number is asked for"
	return s
}

// numbered returns a style whose number grows by a step for a page of count events.
func numbered(param string, first int, step func(count int) int) Style {
	// Numbers that were sent under a wrong name would pass over events, so they are dropped when it is mended.
	s := Style{Name: fmt.Sprintf(" %s from %d", param, first), Param: param, First: first, Numbered: true}
	s.Next = func(_ context.Context, asked Token, _ *source.Reply, count int) (Token, error) {
		return Token{s.Number(asked) + step(count)}, nil
	}
	return s
}
