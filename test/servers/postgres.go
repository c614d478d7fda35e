package servers

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// nobody is who runs PostgreSQL for root, whom it refuses.
const nobody = 65534

// Postgres starts PostgreSQL with an empty database that User owns.
func Postgres(t testing.TB) *Database {
	t.Helper()
	bin := postgresBin(t)
	// The test's own directory is closed to other users.
	dir, err := os.MkdirTemp("", "postgres")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	ca := NewCA(t)
	cert := ca.Issue(t, "postgres")
	password, certFile := write(t, dir, "password", Password), write(t, dir, "cert.pem", cert.PEM)
	key := write(t, dir, "key.pem", cert.KeyPEM)
	must(t, os.Chmod(key, 0o600))
	var asUser []string
	if os.Geteuid() == 0 {
		must(t, os.Chown(dir, nobody, nobody))
		must(t, os.Chown(key, nobody, nobody))
		asUser = []string{find(t, "setpriv"), "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups"}
	}

	data, addr := filepath.Join(dir, "data"), freeAddrs(t, 1)[0]
	initdb := slices.Concat(asUser, []string{
		filepath.Join(bin, "initdb"), "-D", data, "-U", User, "--pwfile", password, "-A", "scram-sha-256",
		"-E", "UTF8", "--locale", "C", "--no-sync",
	})
	cmd := exec.CommandContext(t.Context(), initdb[0], initdb[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	host, port, _ := net.SplitHostPort(addr)
	base := "postgres://" + User + ":" + Password + "@" + addr + "/postgres"
	d := &Database{
		Addr:   addr,
		URL:    base + "?sslmode=disable",
		TLSURL: base + "?sslmode=verify-full&sslrootcert=" + ca.File,
		t:      t, dir: dir, pidFile: filepath.Join(data, "postmaster.pid"),
		command: slices.Concat(asUser, []string{
			filepath.Join(bin, "postgres"), "-D", data, "-h", host, "-p", port, "-k", "",
			"-c", "ssl=on", "-c", "ssl_cert_file=" + certFile, "-c", "ssl_key_file=" + key,
			// Recovery would otherwise flush every file that initdb left unflushed, one by one.
			"-c", "recovery_init_sync_method=syncfs",
		}),
		client: []string{filepath.Join(bin, "psql"), "-XAt", "-d", base, "-c"},
		probe:  []string{"SELECT 1"},
		gentle: syscall.SIGINT, sudden: syscall.SIGQUIT,
	}
	t.Cleanup(d.Crash)
	d.Start()
	return d
}

// postgresBin finds the server's programs, which Debian keeps out of PATH.
func postgresBin(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(find(t, "postgres"))
}
