package admin

import (
	"testing"
	"time"
)

func TestAPollCountsOnceWhateverItsPages(t *testing.T) {
	run(t, func(d *desk) {
		_, keys := d.feed("api.test", 12)
		d.start("a", keys)
		d.Sleep(90 * time.Second)
		d.Equal(d.metric(`polls_total{source="a"}`), 2.0)
		d.Equal(d.metric(`requests_total{source="a",status="200"}`), 4.0)
	})
}
