// Package httpx has the small helpers for URLs, headers, requests and responses that the client and its ways to
// sign in share.
package httpx

import (
	"io"
	"net/http"
)

// RoundTripFunc is a function as an http.RoundTripper.
type RoundTripFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return f(req) }

// Rewind returns a copy of a request to change and send, with its body unread. The body must be in memory.
func Rewind(req *http.Request) *http.Request {
	req = req.Clone(req.Context())
	req.Body, _ = req.GetBody() // the body is in memory
	return req
}

// BodyBytes returns the body of such a request, and leaves it unread.
func BodyBytes(req *http.Request) []byte {
	body, _ := req.GetBody() // the body is in memory
	content, _ := io.ReadAll(body)
	return content
}

// IsRedirect reports whether a status sends the client to the response's Location.
func IsRedirect(status int) bool {
	switch status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}

// Discard closes a response that nobody will read. Reading a short one first keeps its connection.
func Discard(resp *http.Response) {
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10) // a fault here costs only the connection
	resp.Body.Close()
}
