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

func (s *Source) clusterKeys() group {
	return group{"Cluster", []key{
		{"state_url", credential(&s.Cluster.URL), "",
			"Keep the state in Redis (`redis://`, `rediss://`) or PostgreSQL (`postgres://`), for [several nodes](cluster.md)."},
		{"lease_ttl", parsed("duration", &s.Cluster.LeaseTTL, parseLease), "30s",
			"Another node takes over within this time of a crash."},
	}}
}

func parseLease(text string) (time.Duration, error) {
	ttl, err := ParseDuration(text)
	if err == nil && ttl < shortestLease {
		err = fmt.Errorf("it must be at least %s", shortestLease)
	}
	return ttl, err
}
