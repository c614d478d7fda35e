package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"http_loader/internal/secret"
)

// Admin is how operators reach a source.
type Admin struct {
	Listen  string // host:port, or empty
	Token   secret.Text
	Enabled bool
	// RecordDir, unless empty, is where exchanges are recorded.
	RecordDir string
}

func (s *Source) adminKeys() group {
	a := &s.Admin
	return group{"Operations", []key{
		{"enabled", flag(&a.Enabled), "on", "With `off`, the input starts paused."},
		{"admin_listen", text(&a.Listen), "",
			"`host:port` of the [admin API and status page](operations.md), which show every input of the process."},
		{"admin_token", credential(&a.Token), "", "Bearer token that they ask for. Without one, they listen on loopback only."},
		{"record_dir", text(&a.RecordDir), "", "Record every exchange here, for `http-loader run --replay`."},
	}}
}

// finish settles the address. A bare port is on loopback, unless there is a token.
func (a *Admin) finish() error {
	if a.Listen == "" {
		if a.Token.IsSet() {
			return &Error{"admin_token", errors.New("it needs admin_listen")}
		}
		return nil
	}
	if !strings.Contains(a.Listen, ":") {
		a.Listen = ":" + a.Listen
	}
	host, port, _ := net.SplitHostPort(a.Listen) // a fault leaves no port
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return &Error{"admin_listen", fmt.Errorf("%.60q is not an address such as 127.0.0.1:2021", a.Listen)}
	}
	if host == "" && !a.Token.IsSet() || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !a.Token.IsSet() && !IsLoopback(host) {
		return &Error{"admin_listen", fmt.Errorf("%s is not a loopback address, so it needs admin_token", host)}
	}
	a.Listen = net.JoinHostPort(host, port)
	return nil
}

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
