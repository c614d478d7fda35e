package destination

import (
	"regexp"
	"slices"
	"strings"
)

// Reach is the filters and outputs that an input's records may meet, in the order of the config.
type Reach struct{ Filters, Outputs []Plugin }

// Reach follows records of a tag through the filters, and through every tag that rewrite_tag may give them.
// In doubt a plugin counts as reached. A * in the tag stands for anything.
//
// routed names, by Instance, the outputs that the input reaches whatever the tag. If there are any, only the
// records that an emitter takes over go by their tag. The caller puts the filters among the input's own
// processors first in Filters, with match *.
func (p Pipeline) Reach(tag string, routed []string) Reach {
	tags := p.tags(pattern(tag))
	var reach Reach
	for _, filter := range p.Filters {
		if slices.ContainsFunc(tags, filter.takes) {
			reach.Filters = append(reach.Filters, filter)
		}
	}
	if len(routed) > 0 && !slices.ContainsFunc(reach.Filters, Plugin.emits) {
		tags = nil
	}
	for _, output := range p.Outputs {
		if rowOf(output.Name).metricsOnly {
			continue
		}
		if slices.Contains(routed, output.Instance) || slices.ContainsFunc(tags, output.takes) {
			reach.Outputs = append(reach.Outputs, output)
		}
	}
	return reach
}

func (p Plugin) emits() bool { return p.Name == "rewrite_tag" || p.Name == "multiline" }

// Rules in a cycle can make tags without end. Past these bounds, $TAG stands for anything.
const (
	mostTags   = 256
	longestTag = 1024
)

// tags returns first, and then the tags that rules make of it, directly or not.
func (p Pipeline) tags(first pattern) []pattern {
	tags := []pattern{first}
	for i := 0; i < len(tags); i++ {
		for _, filter := range p.Filters {
			if filter.Name != "rewrite_tag" || !filter.takes(tags[i]) {
				continue
			}
			for _, newTag := range filter.newTags() {
				next := tags[i].rewrite(newTag)
				if len(tags) >= mostTags || len(next) > longestTag {
					next = anything.rewrite(newTag)
				}
				if !slices.Contains(tags, next) {
					tags = append(tags, next)
				}
			}
		}
	}
	return tags
}

// ruleWord is one of the four words of a rule: KEY REGEX NEW_TAG KEEP. A word may be in quotes.
var ruleWord = regexp.MustCompile(`"(?:\\"|[^"])*"|'(?:\\'|[^'])*'|[^ ]+`)

// newTags returns the new tag of each rule of a rewrite_tag filter, as it is written.
func (p Plugin) newTags() (newTags []string) {
	for _, property := range p.Properties {
		if !strings.EqualFold(property.Key, "rule") {
			continue
		}
		newTag := string(anything)
		if words := ruleWord.FindAllString(property.Value, -1); len(words) == 4 {
			newTag = strings.Trim(words[2], `"'`)
		}
		newTags = append(newTags, newTag)
	}
	return newTags
}
