package declared_test

import (
	"strings"
	"testing"
	"time"

	"http_loader/internal/engine"
	"http_loader/internal/engine/status"
	"http_loader/test/rig"
)

func TestEachStepSaysWhatFollowsIt(t *testing.T) {
	type telling struct {
		keys keys
		says []string
	}
	each(t, map[string]telling{
		"link":      {styles["link"], []string{"the Link header offers", "no new link or cursor"}},
		"page":      {styles["page"], []string{"the next number", "the next number", "the page is empty"}},
		"has_more":  {byCursor.With(keys{"has_more_path": ".more"}), []string{"cursor_path gives", "has_more_path is false"}},
		"max_pages": {byCursor.With(keys{"max_pages": "1"}), []string{"max_pages is reached"}},
		"halves":    {closed.With(keys{"start_from": "1h"}), []string{"each half", "only page", "each half", "only page", "only page"}},
		"children":  {children, []string{"each_url fetches", "each_url fetches", "only page"}},
		"stop":      {byCursor.With(keys{"stop": "true"}), []string{"the stop template"}},
		"templates": {keys{"pagination": "", "limit": "", "jitter": ""}, []string{"the templates render"}},
	}, func(r *rig.Rig, c telling) {
		a := newAPI(r)
		for id, at := range map[string]time.Duration{"a": -50 * time.Minute, "b": -20 * time.Minute, "c": -10 * time.Minute} {
			a.add(id, at)
		}
		var told []string
		_, err := pollWith(r, a, input(keys{"limit": "2"}, c.keys), engine.Options{Once: true, Watch: func(e status.Exchange) { told = append(told, e.Why) }})
		r.Must(err)
		r.Equal(len(told), len(c.says))
		for i, why := range told[:min(len(told), len(c.says))] {
			if !strings.Contains(why, c.says[i]) {
				r.Errorf("step %d says %q, not %q", i, why, c.says[i])
			}
		}
	})
}
