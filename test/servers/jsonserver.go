package servers

import (
	"net"
	"testing"
)

// An API is a REST API over a JSON document. Its Log has a line for each request.
type API struct {
	*process
	URL string
}

// JSONServer starts json-server 0.17, which serves each key of the object db as a collection, with
// paging by _page and _limit and a Link header.
func JSONServer(t testing.TB, db []byte) *API {
	t.Helper()
	program := find(t, "json-server")
	dir, addr := t.TempDir(), freeAddrs(t, 1)[0]
	host, port, _ := net.SplitHostPort(addr)
	path := write(t, dir, "db.json", string(db))
	return &API{process: start(t, dir, addr, program, "--host", host, "--port", port, path), URL: "http://" + addr}
}
