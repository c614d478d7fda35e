package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// parse reads the keys into a copy of blank, as often as it takes to shed those that are left over.
func (h *heir) parse(blank Source) (*Source, error) {
	blank.Permission = h.preset.Permission
	var shed []string
	for {
		s := new(blank)
		if err := h.readAll(s); err != nil {
			return nil, h.explain(err)
		}
		err := s.finish(h.parser)
		if err == nil {
			if slices.Sort(shed); shed != nil {
				h.log.Warn("these keys of the preset " + h.preset.Name + " do not fit the input's own, and are left out: " + strings.Join(shed, ", "))
			}
			return s, nil
		}
		more := h.shed(s)
		if more == nil {
			return s, h.explain(err)
		}
		shed = append(shed, more...)
	}
}

// shed drops the preset's keys that make no sense once the user has reshaped the source, and returns them.
func (h *heir) shed(s *Source) (dropped []string) {
	if !slices.ContainsFunc([]string{"pagination", "url", "body", "out"}, h.own.has) {
		return nil
	}
	for _, rule := range s.rules(h.given, reads(s.Method, s.URL, s.Header, s.Body)) {
		for _, name := range rule.keys {
			// Without these two, a source would quietly read first pages only, or lists in place of events.
			if !rule.unless && h.inherited(name) && name != "pagination" && name != "each_url" {
				delete(h.given, name)
				dropped = append(dropped, name)
			}
		}
	}
	return dropped
}

func (h *heir) inherited(name string) bool { return h.given.has(name) && !h.own.has(name) }

// explain says where a faulty key comes from, if the user did not write it.
func (h *heir) explain(err error) error {
	if fault, ok := errors.AsType[*Error](err); ok && h.inherited(fault.Key) {
		return &Error{fault.Key, fmt.Errorf("%w (this key comes from the preset %s)", fault.Err, h.preset.Name)}
	}
	return err
}
