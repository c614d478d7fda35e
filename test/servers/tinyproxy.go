package servers

import (
	"fmt"
	"net"
	"testing"
)

// A Proxy forwards plain requests and CONNECT for User. Its Log has the first line of each request.
type Proxy struct {
	*process
	Addr string // host:port
	URL  string // with User and Password
}

// Tinyproxy starts tinyproxy.
func Tinyproxy(t testing.TB) *Proxy {
	t.Helper()
	program := find(t, "tinyproxy")
	dir, addr := t.TempDir(), freeAddrs(t, 1)[0]
	host, port, _ := net.SplitHostPort(addr)
	config := write(t, dir, "tinyproxy.conf",
		fmt.Sprintf("Listen %s\nPort %s\nTimeout 60\nLogLevel Connect\nBasicAuth %s %s\n", host, port, User, Password))
	return &Proxy{
		process: start(t, dir, addr, program, "-d", "-c", config),
		Addr:    addr,
		URL:     "http://" + User + ":" + Password + "@" + addr,
	}
}
