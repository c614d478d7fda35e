package servers

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

// PgBouncer starts a pooler in transaction mode before a PostgreSQL, and returns the URL that leads through
// it. Its clients take turns on two sessions.
func PgBouncer(t testing.TB, db *Database) string {
	t.Helper()
	program, addr := find(t, "pgbouncer"), FreeAddress(t)
	dir, asUser := unprivileged(t)
	host, port, _ := net.SplitHostPort(addr)
	dbHost, dbPort, _ := net.SplitHostPort(db.Addr)
	config := write(t, dir, "pgbouncer.ini", strings.Join([]string{
		"[databases]", "* = host=" + dbHost + " port=" + dbPort,
		"[pgbouncer]", "listen_addr = " + host, "listen_port = " + port, "unix_socket_dir =",
		"auth_type = scram-sha-256", "auth_file = " + write(t, dir, "users.txt", fmt.Sprintf("%q %q\n", User, Password)),
		"pool_mode = transaction", "default_pool_size = 2", "server_round_robin = 1", "",
	}, "\n"))
	command := slices.Concat(asUser, []string{program, config})
	start(t, dir, addr, command[0], command[1:]...)
	return strings.Replace(db.URL, db.Addr, addr, 1)
}
