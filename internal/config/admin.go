package config

import (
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

func (s *Common) adminKeys() Group {
	a := &s.Admin
	return Group{Title: "Operations", Keys: []Key{
		{Name: "enabled", Value: Flag(&a.Enabled), Default: "on", Help: "With `off`, the input starts paused."},
		{Name: "admin_listen", Value: Text(&a.Listen),
			Help: "`host:port` of the [admin API and status page](operations.md), which show every input of the process."},
		{Name: "admin_token", Value: Credential(&a.Token), Help: "Bearer token that they ask for. Without one, they listen on loopback only."},
		{Name: "record_dir", Value: Text(&a.RecordDir), Help: "Record every exchange here, for `http-loader run --replay`."},
	}}
}

// finish settles the address. A bare port is on loopback, unless there is a token.
func (a *Admin) finish() error {
	if a.Listen == "" {
		if a.Token.IsSet() {
			return Between("admin_token", "it needs admin_listen", "admin_listen")
		}
		return nil
	}
	if !strings.Contains(a.Listen, ":") {
		a.Listen = ":" + a.Listen
	}
	host, port, _ := net.SplitHostPort(a.Listen) // a fault leaves no port
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return &Error{"admin_listen", fmt.Errorf("%q is not an address such as 127.0.0.1:2021", a.Listen)}
	}
	if host == "" && !a.Token.IsSet() || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !a.Token.IsSet() && !IsLoopback(host) {
		return Between("admin_listen", host+" is not a loopback address, so it needs admin_token", "admin_token")
	}
	a.Listen = net.JoinHostPort(host, port)
	return nil
}

// IsLoopback reports whether a host can only be this machine.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
