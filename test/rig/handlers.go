package rig

import (
	"io"
	"net/http"
	"sync/atomic"
)

// Reply answers with a status, a body, and headers given as name, value, name, value.
func Reply(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Add(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// JSON answers 200 with a body.
func JSON(body string) http.HandlerFunc {
	return Reply(http.StatusOK, body, "Content-Type", "application/json")
}

// CutOff answers 200, and drops the connection after the start of a body.
func CutOff(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		JSON(start)(w, req)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// Hang never answers.
func Hang() http.HandlerFunc {
	return func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }
}

// Script gives each request to the next handler, and all further ones to the last.
func Script(handlers ...http.Handler) http.HandlerFunc {
	var calls atomic.Int64
	return func(w http.ResponseWriter, req *http.Request) {
		handlers[min(int(calls.Add(1)), len(handlers))-1].ServeHTTP(w, req)
	}
}
