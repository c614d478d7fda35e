package servers

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// OpenSearch starts one node with a small heap and no sign-in.
func OpenSearch(t testing.TB) *API {
	t.Helper()
	found := find(t, "opensearch")
	program, err := filepath.EvalSymlinks(found)
	must(t, err)
	// It writes into its home, so it gets a copy. The test's own directory is closed to other users.
	home, err := os.MkdirTemp("", "opensearch")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(home)) })
	must(t, os.CopyFS(home, os.DirFS(filepath.Dir(filepath.Dir(program)))))
	must(t, os.MkdirAll(filepath.Join(home, "plugins"), 0o755))

	addrs := freeAddrs(t, 2)
	_, httpPort, _ := net.SplitHostPort(addrs[0])
	_, transportPort, _ := net.SplitHostPort(addrs[1])
	write(t, home, "config/opensearch.yml", fmt.Sprintf(`
discovery.type: single-node
network.host: 127.0.0.1
http.port: %s
transport.port: %s
cluster.routing.allocation.disk.threshold_enabled: false
`, httpPort, transportPort))

	command := []string{"env", "OPENSEARCH_JAVA_OPTS=-Xms256m -Xmx256m -XX:TieredStopAtLevel=1", "OPENSEARCH_TMPDIR=" + home}
	// conda-forge installs Java beside it.
	if java, err := filepath.EvalSymlinks(filepath.Join(filepath.Dir(found), "java")); err == nil {
		command = append(command, "OPENSEARCH_JAVA_HOME="+filepath.Dir(filepath.Dir(java)))
	}
	if os.Geteuid() == 0 { // it refuses root
		must(t, filepath.WalkDir(home, func(path string, _ os.DirEntry, err error) error {
			must(t, err)
			return os.Lchown(path, nobody, nobody)
		}))
		command = append(command, find(t, "setpriv"), "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups")
	}
	command = append(command, filepath.Join(home, "bin", "opensearch"))
	p := start(t, home, addrs[0], command[0], command[1:]...)
	url := "http://" + addrs[0]
	p.awaitOK(url + "/_cluster/health?wait_for_status=green")
	return &API{process: p, URL: url}
}
