package recording

import (
	"net/http"

	"http_loader/internal/config"
	"http_loader/internal/httpclient"
	"http_loader/internal/source"
)

// Windows follow the clock, and concurrent pages the server's speed, so a second run would not ask what
// the first did. A replay therefore takes the planning out of a source: each poll is one request, and
// the recording says what came next. Templates and hooks that do their own paging are left to it.

// playable returns the config that reads the responses of c, and needs nothing else of the world.
func playable(c source.Config) *source.Config {
	c.Client, c.Cluster, c.Admin = httpclient.Config{}, config.Cluster{}, config.Admin{Enabled: true}
	c.Wait, c.PullInterval, c.Jitter = nil, source.Constant("1ns"), 0
	c.Delivery, c.DataExp = config.Accepted, 0
	if replayer, plans := c.Kind.(source.Replayer); plans {
		replayer.ForReplay(&c)
	}
	return &c
}

// counts reports whether an entry is one to replay. Of a source that is planned for, those are the
// responses that gave records, and those that may have failed by a mistake in the config.
func counts(c *source.Config, e entry) bool {
	_, plans := c.Kind.(source.Replayer)
	switch {
	case e.Fetch || e.Body == "":
		return false
	case e.Records > 0:
		return true
	case e.AskedAgain:
		return false
	case plans:
		return !c.Lists && e.Failed && e.Status < http.StatusBadRequest
	}
	return e.Moved && !e.Failed || e.Status < http.StatusBadRequest
}
