package terminal

import (
	"fmt"
	"strings"
	"time"
)

const barWidth = 10

// Bar shows the share of some work that is done, and the time that is left unless that is 0.
func Bar(share float64, left time.Duration) string {
	bar := fmt.Sprintf("[%-*s] %d%%", barWidth, strings.Repeat("#", int(share*barWidth)), int(share*100))
	if left == 0 {
		return bar
	}
	return bar + ", about " + roughly(left) + " left"
}

func roughly(d time.Duration) string {
	if d < 2*time.Minute {
		return max(d.Round(time.Second), time.Second).String()
	}
	return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
}
