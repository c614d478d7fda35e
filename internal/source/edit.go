package source

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"

	"http_loader/internal/httpclient"
	"http_loader/internal/secret"
	"http_loader/template"
)

// A Fingerprint tells whether the request that a position came from has been edited since. It has checksums of the
// method, the URL, the body and the headers.
type Fingerprint [4]struct {
	// Written is of the key's text, which a rotated secret or the clock leaves as it is. Rendered is of what that gives
	// for a first request, which an edit that only concerns later ones leaves as it is.
	Written  uint32 `json:"w,omitempty"`
	Rendered uint32 `json:"r,omitempty"`
}

// timeLike matches dates and epochs.
var timeLike = regexp.MustCompile(`\d{4}(-|/|%2F)\d\d(-|/|%2F)\d\d((T| |%20|\+)\d\d((:|%3A)\d\d)+(\.\d+)?(Z|(\+|-|%2B)\d\d(:|%3A)?\d\d)?)?|\b[1-3]\d{9}(\d{3}){0,3}\b`)

// timeless returns the parts of a request, without its times and the headers that say who sends it.
func timeless(r *httpclient.Request) [4]string {
	u, headers := *r.URL, ""
	u.User = nil
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		if !secret.Sensitive(name) && name != "User-Agent" {
			headers += fmt.Sprintln(name, r.Header[name])
		}
	}
	parts := [4]string{r.Method, u.String(), string(r.Body), headers}
	for i, text := range parts {
		parts[i] = timeLike.ReplaceAllString(text, "")
	}
	return parts
}

// Edited reports whether the request has been edited since the Memory that was recalled. That Memory is of this request from now on.
func (c *Core) Edited() (edited bool) {
	before, now, parts := c.Memory.Request, &c.Memory.Request, timeless(c.First)
	for i, key := range [...]string{"method", "url", "body", "header"} {
		if key == "header" && c.Config.Cluster.URL.IsSet() {
			continue // the nodes of a cluster may each have their own
		}
		// Another key may be another account's. But without ids, starting anew for each new key would repeat everything.
		if !c.Reader.Identify {
			parts[i] = secret.WithoutCredentials(parts[i])
		}
		now[i].Written, now[i].Rendered = c.Config.Written(key), crc32.ChecksumIEEE([]byte(parts[i]))
		edited = edited || now[i].Written != before[i].Written && now[i].Rendered != before[i].Rendered
	}
	if !edited || before == (Fingerprint{}) {
		return false
	}
	c.Memory.Looks, c.Memory.OtherLooks, c.Memory.SharedIDs, c.edited = Looks{}, Looks{}, false, true
	return true
}

// ForgetEdited has the templates start anew after an edit, unless all that they carry from one request to the next is a time.
func (c *Core) ForgetEdited() (forgotten bool) {
	next, err := c.Scope.NewAttempt(context.Background(), c.Config)
	if c.Memory.Last == nil || err == nil && timeless(next.Request) == timeless(c.First) {
		return false
	}
	c.Memory.Index, c.Memory.Variables, c.Memory.Last = 0, template.Variables{}, nil
	c.Scope = Scope{}
	return true
}

// LogEdit says where a source goes on whose saved link or cursor is dropped after an edit.
func (c *Core) LogEdit(from string) {
	c.Warn("edited", "the request has been edited, so the link or cursor that was saved for the old one is dropped, and the source goes on from "+from)
}
