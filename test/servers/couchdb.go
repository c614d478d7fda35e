package servers

import (
	"fmt"
	"net"
	"path/filepath"
	"testing"
)

// CouchDB starts one node whose administrator is User.
func CouchDB(t testing.TB) *API {
	t.Helper()
	program, err := filepath.EvalSymlinks(find(t, "couchdb"))
	must(t, err)
	dir, addr := t.TempDir(), FreeAddress(t)
	host, port, _ := net.SplitHostPort(addr)
	defaults := filepath.Join(filepath.Dir(program), "..", "etc", "default.ini")
	config := write(t, dir, "local.ini", fmt.Sprintf(`
[couchdb]
single_node = true
database_dir = %[1]s
view_index_dir = %[1]s
[smoosh]
state_dir = %[1]s
[chttpd]
bind_address = %s
port = %s
[admins]
%s = %s
[log]
level = warning
`, dir, host, port, User, Password))
	// A node without a name opens no port for its peers, and starts no epmd that would outlive it.
	arguments := write(t, dir, "vm.args", "+Bd -noinput +sbwt none +sbwtdcpu none +sbwtdio none\n")

	p := start(t, dir, addr, "env", "HOME="+dir, "ERL_CRASH_DUMP_SECONDS=0",
		"COUCHDB_ARGS_FILE="+arguments, "COUCHDB_INI_FILES="+defaults+" "+config, program)
	url := "http://" + addr
	p.awaitOK(url + "/_up")
	return &API{process: p, URL: url}
}
