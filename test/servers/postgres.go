package servers

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
)

// Postgres starts PostgreSQL with an empty database that User owns.
func Postgres(t testing.TB) *Database {
	t.Helper()
	return postgres(t, func(data, passwordFile string) []string {
		return []string{
			"initdb", "-D", data, "-U", User, "--pwfile", passwordFile, "-A", "scram-sha-256", "-E", "UTF8", "--locale", "C", "--no-sync",
		}
	})
}

func postgresStandby(primary *Database) *Database {
	return postgres(primary.t, func(data, _ string) []string {
		return []string{"pg_basebackup", "-D", data, "-d", primary.URL, "--write-recovery-conf", "--checkpoint", "fast", "--no-sync"}
	})
}

// postgres starts a server on the data directory that the command from create makes.
func postgres(t testing.TB, create func(data, passwordFile string) []string) *Database {
	t.Helper()
	bin := postgresBin(t)
	dir, asUser := unprivileged(t)
	ca := NewCA(t)
	cert := ca.Issue(t, "postgres")
	password, certFile := write(t, dir, "password", Password), write(t, dir, "cert.pem", cert.PEM)
	key := write(t, dir, "key.pem", cert.KeyPEM)
	must(t, os.Chmod(key, 0o600))
	if asUser != nil {
		must(t, os.Chown(key, nobody, nobody))
	}

	data, addr := filepath.Join(dir, "data"), freeAddrs(t, 1)[0]
	args := create(data, password)
	prepare(t, dir, slices.Concat(asUser, []string{filepath.Join(bin, args[0])}, args[1:]))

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
