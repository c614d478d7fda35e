package destination

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// defaultBatchSize is that of opentelemetry, and what the default buffer_size of es and opensearch comes to.
const defaultBatchSize = 1000

func batchSize(output Plugin) int {
	size, _ := strconv.Atoi(output.Get("batch_size")) // Fluent Bit takes the default for what is not above 0
	return cmp.Or(max(size, 0), defaultBatchSize)
}

func oneWithBodyKey(output Plugin) int {
	if output.Get("body_key") != "" {
		return 1
	}
	return 0
}

// size is how Fluent Bit writes bytes, in powers of 1,000.
var (
	size  = regexp.MustCompile(`^(\d+(?:\.\d+)?)([kmg]?)b?$`)
	units = map[string]float64{"": 1, "k": 1e3, "m": 1e6, "g": 1e9}
)

// bulkSize returns how many items' results fit the buffer for a bulk response. With more, the events are
// indexed, the output reports a failure, and they are sent again without end.
func bulkSize(output Plugin) int {
	const bytesPerItem = 512
	written := strings.ToLower(output.Get("buffer_size"))
	if written == "" {
		return defaultBatchSize
	}
	match := size.FindStringSubmatch(written)
	if match == nil { // false and -1 are no limit
		return 0
	}
	number, _ := strconv.ParseFloat(match[1], 64) // it is digits
	if number == 0 {
		return 0
	}
	return max(1, int(number*units[match[2]]/bytesPerItem))
}
