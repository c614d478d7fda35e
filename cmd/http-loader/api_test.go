package main

import (
	"fmt"
	"net/http"
	"sync"

	"http_loader/internal/cli/demo"
)

// newAPI returns the demo API with 2,000 events, and these:
//
//	/hang    never answers
//	/echo    gives an event with the request's credentials, and with text that would steer a terminal
//	/rotate  is a token endpoint whose refresh tokens, from refresh-0 on, are each good for one use
func newAPI() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/", demo.New(demo.Options{Backlog: 2000}))
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		const steering = "\u009b2J\u202e"
		w.Header().Set("X-Next", steering)
		if r.FormValue("refuse") != "" {
			http.Error(w, "\x1b]0;title\a"+r.Header.Get("Authorization"), http.StatusForbidden)
			return
		}
		fmt.Fprintf(w, `[{"auth":%q,"query":%q,"text":"%s"}]`, r.Header.Get("Authorization"), r.URL.RawQuery, steering)
	})
	var mu sync.Mutex
	turn := 0
	mux.HandleFunc("/rotate", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		w.Header().Set("Content-Type", "application/json")
		if r.FormValue("refresh_token") != fmt.Sprint("refresh-", turn) {
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"error": "invalid_grant"}`)
			return
		}
		turn++
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 1, "refresh_token": "refresh-%d"}`, demo.Token, turn)
	})
	return mux
}
