package recording

import (
	"net/http"
	"time"

	"http_loader/internal/config"
	"http_loader/template"
)

// Windows follow the clock, and concurrent pages the server's speed, so a second run would not ask what
// the first did. A replay therefore takes the planning out of a source: each poll is one request, and
// the tape says what came next. Templates and hooks that do their own paging are left to it.

// plans reports whether it is the engine that decides what a source asks.
func plans(c *config.Source) bool { return c.Declared && !c.Script.Pages }

// playable returns the config that reads the responses of c, and needs nothing else of the world.
func playable(c config.Source) *config.Source {
	c.Client, c.Cluster, c.Admin = config.Client{}, config.Cluster{}, config.Admin{Enabled: true}
	c.Wait, c.PullInterval, c.Jitter = nil, constant("1ns"), 0
	c.Delivery, c.DataExp = config.Accepted, 0
	if !plans(&c) {
		return &c
	}
	c.Method, c.URL, c.Header, c.Body = nil, constant("http://replay.invalid/"), nil, nil
	c.Paging, c.Setup, c.Stop = config.Paging{Style: config.NoPaging, Concurrency: 1}, config.Setup{}, nil
	// Windows stay on, as they are why events without an id are told apart by their content.
	c.Windows = config.Windows{On: c.Windows.On, Format: c.Windows.Format, Overlap: time.Hour, StartFrom: longAgo()}
	if c.Children.URL != nil {
		c.Events, c.Children, c.Windows.On, c.Skip = c.Children.Events, config.Children{}, false, nil
	}
	return &c
}

// counts reports whether an entry is one to replay. Of a source that is planned for, those are the
// responses that gave records, and those that may have failed by a mistake in the config.
func counts(c *config.Source, e entry) bool {
	switch {
	case e.Fetch || e.Body == "":
		return false
	case e.Records > 0:
		return true
	case plans(c):
		return c.Children.URL == nil && e.Failed && e.Status < http.StatusBadRequest
	}
	return e.Moved && !e.Failed || e.Status < http.StatusBadRequest
}

func constant(text string) *template.Template {
	t, _ := template.Compile("replay", text, template.Options{}) // it has no actions
	return t
}

func longAgo() config.Moment {
	moment, _ := config.ParseMoment("7d") // it is a duration
	return moment
}
