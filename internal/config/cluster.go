package config

import (
	"fmt"
	"time"

	"http_loader/internal/secret"
)

// shortestLease leaves room for a renewal to fail once.
const shortestLease = time.Second

// Cluster is state that several nodes share.
type Cluster struct {
	URL      secret.Text
	LeaseTTL time.Duration
}

func (s *Common) clusterKeys() Group {
	return Group{Title: "Cluster", Keys: []Key{
		{Name: "state_url", Value: Credential(&s.Cluster.URL),
			Help: "Keep the state in Redis (`redis://`, `rediss://`) or PostgreSQL (`postgres://`), for [several nodes](cluster.md)."},
		{Name: "lease_ttl", Value: Parsed("duration", &s.Cluster.LeaseTTL, parseLease), Default: "30s",
			Help: "Another node takes over within this time of a crash."},
	}}
}

func parseLease(text string) (time.Duration, error) {
	ttl, err := ParseDuration(text)
	if err == nil && ttl < shortestLease {
		err = fmt.Errorf("it must be at least %s", shortestLease)
	}
	return ttl, err
}
