package destination

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Terms are what an input must keep to, so that what its outputs report is true.
type Terms struct {
	// Hazards has at most one for each output.
	Hazards []Hazard
	// MaxRecords and MaxBytes, of msgpack, are what a chunk must fit. Zero is no limit.
	MaxRecords, MaxBytes int
	// Dirs are the directories in which an output does not notice a full disk. One may be relative
	// to Fluent Bit's working directory, and may not exist yet.
	Dirs []string
}

// A Hazard is an output that reports success for what an outage or overload then loses.
type Hazard struct {
	// Output is its Instance.
	Output string
	// Why says how it loses records.
	Why string
	// Fix is the lines that make it safe, if any do. Otherwise Least is those with which it loses least.
	Fix, Least []Property
}

func (h Hazard) Error() string {
	text := fmt.Sprintf("the output %s %s; ", h.Output, h.Why)
	if len(h.Fix) > 0 {
		return text + "give it " + lines(h.Fix)
	}
	text += "no setting makes it safe: to take it at its word, give this input `delivery: reported`"
	if len(h.Least) > 0 {
		text += "; the output loses least with " + lines(h.Least)
	}
	return text
}

func lines(properties []Property) string {
	quoted := make([]string, len(properties))
	for i, p := range properties {
		quoted[i] = fmt.Sprintf("`%s: %s`", p.Key, p.Value)
	}
	return strings.Join(quoted, " and ")
}

// Terms returns those of the outputs together. An output that the table lacks is taken at its word.
func (p Pipeline) Terms(outputs []Plugin) Terms {
	var terms Terms
	for _, output := range outputs {
		switch output.Name {
		case "es":
			terms.Hazards = append(terms.Hazards, Hazard{Output: output.Instance, Why: "reports success for a bulk of which some items were refused"})
		case "kafka":
			terms.Hazards = append(terms.Hazards, Hazard{Output: output.Instance, Why: "reports success once records are in its own queue"})
		case "s3":
			terms.Hazards = append(terms.Hazards, Hazard{Output: output.Instance, Why: "reports success once records are in its own buffer"})
		case "forward":
			if !slices.Contains([]string{"true", "on", "yes"}, strings.ToLower(output.Get("require_ack_response"))) {
				terms.Hazards = append(terms.Hazards, Hazard{Output: output.Instance, Why: "does not wait for an acknowledgement",
					Fix: []Property{{"require_ack_response", "true"}}})
			}
		case "opentelemetry":
			size, _ := strconv.Atoi(output.Get("batch_size"))
			if size <= 0 {
				size = 1000
			}
			terms.MaxRecords = min(cmp.Or(terms.MaxRecords, size), size)
		case "file":
			terms.Dirs = append(terms.Dirs, filepath.Dir(filepath.Join(output.Get("path"), cmp.Or(output.Get("file"), "tag"))))
		}
	}
	return terms
}
