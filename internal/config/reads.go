package config

import (
	"slices"

	"http_loader/template"
)

// reads sums up what templates read. Any of them may be nil.
func reads(templates ...*template.Template) template.Reads {
	var all template.Reads
	for _, t := range templates {
		if t != nil {
			r := t.Reads()
			all.Body = all.Body.Merge(r.Body)
			all.Status = all.Status || r.Status
			all.RequestHeader = all.RequestHeader || r.RequestHeader
			all.ResponseHeader = all.ResponseHeader || r.ResponseHeader
			all.Window = all.Window || r.Window
			all.WindowEnd = all.WindowEnd || r.WindowEnd
			all.Cursor = all.Cursor || r.Cursor
		}
	}
	return all
}

// RequestReads sums up what the templates that run before a request read of the one before it.
func (s *Source) RequestReads() template.Reads {
	return reads(s.Method, s.URL, s.Header, s.Body, s.Wait)
}

// JudgeNeed returns the parts of a body that decide whether it is an error.
func (s *Source) JudgeNeed() *template.Need {
	need := reads(s.Retry, s.MaxRetries).Body.Merge(needs(s.ErrorPath))
	if action := needs(s.ErrorAction); action != nil && action.Depth == template.Whole {
		return action
	} else if action != nil {
		need = need.Merge(action.Keys["body"])
	}
	return need
}

// BodyNeed returns the parts of a body that are read, apart from its events.
func (s *Source) BodyNeed() *template.Need {
	templates := reads(s.Skip, s.Stop, s.PullInterval, s.StoreResponseBody, s.Children.URL, s.Children.Body)
	paging := needs(s.Paging.NextURLPath, s.Paging.CursorPath, s.Paging.HasMorePath)
	return s.JudgeNeed().Merge(templates.Body).Merge(paging).Merge(s.RequestReads().Body)
}

func needs(queries ...*template.Query) (all *template.Need) {
	for _, q := range queries {
		if q != nil {
			all = all.Merge(q.Need())
		}
	}
	return all
}

// NeedsJSON reports whether a body that is not JSON would be misread as one without events: templates
// look inside the body, and none of those that judge it takes it whole.
func (s *Source) NeedsJSON() bool {
	if judged := reads(s.Retry, s.Skip, s.Out).Body; judged != nil && judged.Depth == template.Whole {
		return false
	}
	return slices.ContainsFunc([]*template.Template{s.URL, s.Header, s.Body, s.Skip, s.Out}, func(t *template.Template) bool {
		need := reads(t).Body
		return need != nil && len(need.Keys) > 0
	})
}
