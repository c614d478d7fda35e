package template

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// A count may come from a response, and running out of memory is fatal. These bound what one call makes.
const (
	maxMadeText = 16 << 20
	maxSequence = 1 << 20
)

func checkRepeat(args []value) error {
	size := 1
	if len(args) > 1 {
		size = max(size, len(Format(args[1].v)))
	}
	return checkCopies(args[0], size)
}

func checkIndent(args []value) error {
	return checkCopies(args[0], 1+strings.Count(Format(args[1].v), "\n"))
}

func checkCopies(copies value, size int) error {
	count, err := toInt64(copies.v)
	if count > int64(maxMadeText/size) {
		return fmt.Errorf("a count of %d is too large", count)
	}
	return err
}

// checkSequence guards a function of an end, of two ends, or of two ends and a step at stepAt.
func checkSequence(stepAt int) func([]value) error {
	return func(args []value) error {
		span, step, reach := 0.0, 1.0, 0.0
		for i, arg := range args {
			n, _ := toFloat(arg.v) // it has been converted to an integer already
			reach += math.Abs(n)
			if len(args) == 3 && i == stepAt {
				step = max(math.Abs(n), 1)
			} else {
				span = n - span
			}
		}
		// Near the end of the integers, sprig's counter would wrap around and never finish.
		if math.Abs(span)/step > maxSequence || reach > 1<<62 {
			return errors.New("the range is too large")
		}
		return nil
	}
}
