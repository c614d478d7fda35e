package paged

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"http_loader/internal/decode"
	"http_loader/template"
)

// warnUnfollowed warns if a last page seems to have a next one that the config does not find.
func (pl *planner) warnUnfollowed(s summary) {
	const advice = "if it has more pages, check how this input finds them"
	limit, met := pl.common.Limit, s.tally.Met
	usualSize := met == 20 || met == 25 || met == 30 || met > 0 && met%50 == 0
	switch {
	case s.said && !pl.everMore && met > 0 && (s.full || limit == 0 && usualSize):
		if path := absent(pl.hasMore.Need(), s.reply.Page.Body); path != "" {
			pl.Warn("full", "has_more_path is false for a full page, which has no "+path+"; "+advice)
		}
	case s.said || pl.everOffered:
	case limit > 0 && met >= limit:
		pl.Warn("full", "a full page came with no next link or cursor, and the API has never offered one; "+advice)
	case pl.styles.Name != "" && pl.style.Next == nil || met == 0:
	case template.NextLink(s.reply.Header) != "":
		pl.Warn("full", "the response has a next page in its Link header, which is not followed; set pagination: link")
	case usualSize && pl.Memory.Index == 1: // among many polls, some have such a size by chance
		pl.Warn("full", fmt.Sprintf("the API's first response has exactly %d events and no next link or cursor; %s", met, advice))
	default:
		if path := nextPointer(decode.Parse(s.reply.Page.JSON)); path != "" {
			pl.Warn("full", "the response has "+path+", which is not followed; "+advice)
		}
	}
}

// absent returns the path of a member that is needed of a body and is not there, or "".
func absent(need *template.Need, body any) string {
	object, isObject := body.(map[string]any)
	if need == nil || !isObject {
		return ""
	}
	for _, name := range slices.Sorted(maps.Keys(need.Keys)) {
		member, present := object[name]
		if below := absent(need.Keys[name], member); !present || below != "" {
			return "." + name + below
		}
	}
	return ""
}

var pointerName = regexp.MustCompile(`(?i)^(@odata\.)?(next[-_]?(page)?[-_]?(cursor|token|key|link|url)?|continuation[-_]?token)$`)

// nextPointer returns the path of a text outside a body's lists whose name says that it leads on, or "".
func nextPointer(body any) string {
	object, _ := body.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		text, _ := object[name].(string)
		if below := nextPointer(object[name]); below != "" || text != "" && pointerName.MatchString(name) {
			return "." + name + below
		}
	}
	return ""
}
