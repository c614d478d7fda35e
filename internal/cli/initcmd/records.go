package initcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"regexp"
	"slices"

	"http_loader/internal/decode"
	"http_loader/template"
)

var listNames = []rank{
	{regexp.MustCompile(`^(errors?|warnings|links|included|fields|columns|facets|aggregations|buckets)$`), -100},
	{regexp.MustCompile(`(events|logs|entries|records|activities)$`), 12},
	{regexp.MustCompile(`^(data|items|results?|values?|hits|nodes|edges|rows|resources|objects|elements|content|list|)$`), 10},
}

// listScore says how much a field looks like the list of events.
func listScore(f field) int {
	list, isList := f.value.([]any)
	if !isList {
		return 0
	}
	score := pointsOf(f.path.name(), listNames)
	if len(list) == 0 {
		return score / 10
	}
	if _, ofObjects := list[0].(map[string]any); !ofObjects {
		return score / 5
	}
	if _, dated := best(fieldsOf(list[0]), func(f field) int { return timeScore(f.path, list[:1]) }); dated {
		score += 15
	}
	return score + 3*bits.Len(uint(len(list)))
}

// findRecords makes the first request, and returns its page.
func (r *Result) findRecords(ctx context.Context, s *session) (page, error) {
	read := func(records string) (page, error) {
		pages, err := s.try(ctx, r.Request.With(Key{"records", records}, Key{"pagination", "none"}), 1)
		if len(pages) == 0 {
			return page{}, cmp.Or(err, errors.New("no request was made"))
		}
		return pages[0], nil
	}
	first, err := read(".")
	if err != nil {
		return page{}, err
	}
	if _, notJSON := first.body.(string); notJSON {
		first.body = first.events
		if len(first.events) == 1 { // a document, and not rows
			first.body = first.events[0]
		}
	}
	document := first.body
	list, found := best(fieldsOf(document), listScore)
	if err := refusalIn(document, list, s.mask); err != nil {
		return page{}, err
	}
	query := recordsQuery(list)
	if first, err = read(query); err != nil {
		return page{}, err
	}
	first.body = document
	keys := Keys{{"records", query}}
	switch n := len(first.events); {
	case !found:
		r.Records = finding(Open, keys, "The response has no list, so each response is one record.")
	case n == 0:
		r.Records = finding(Guessed, keys, "This list was empty, so little else could be learnt. Probe a time that has events.")
	default:
		r.Records = finding(Verified, keys, "The first response has a list of %d here.", n)
	}
	return first, nil
}

// recordsQuery unwraps the edges of a GraphQL connection.
func recordsQuery(list field) string {
	if items, _ := list.value.([]any); list.path.last() == "edges" && len(items) > 0 && (path{"node"}).in(items[0]) != nil {
		return list.path.jq() + "[].node"
	}
	return list.path.jq()
}

// refusalIn finds the error in a response that claims success and has no events.
func refusalIn(document any, list field, mask func(string) string) error {
	if items, _ := list.value.([]any); len(items) > 0 {
		return nil
	}
	for _, name := range []string{"error", "errors"} {
		if value := (path{name}).in(document); value != nil {
			if text := template.Format(value); !slices.Contains([]string{"", "[]", "{}", "false", "0"}, text) {
				return fmt.Errorf("the answer holds an error: %s", decode.Excerpt(mask(text)))
			}
		}
	}
	return nil
}
