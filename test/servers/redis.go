package servers

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A Database is a Redis or a PostgreSQL that a test may stop and start again, at the same address.
type Database struct {
	*process
	Addr   string // host:port
	URL    string // with Password, without TLS
	TLSURL string // with Password and the CA's file

	t       testing.TB
	dir     string
	pidFile string
	command []string
	client  []string // takes a command as its last arguments
	probe   []string // a command that passes once the server is ready
	// gentle and sudden are the signals for Stop and Crash.
	gentle, sudden syscall.Signal
	run            *run // nil while stopped
}

// A run stands in for the test during one start of a server, which then ends when we say.
type run struct {
	testing.TB
	wait func()
}

func (r *run) Context() context.Context { return context.Background() }
func (r *run) Cleanup(wait func())      { r.wait = wait }

// Redis starts redis-server with more lines of config, if any. It keeps nothing across a restart unless
// they say so, as "appendonly yes" does.
func Redis(t testing.TB, config ...string) *Database {
	t.Helper()
	program, client := find(t, "redis-server"), find(t, "redis-cli")
	dir, addrs, ca := t.TempDir(), freeAddrs(t, 2), NewCA(t)
	cert := ca.Issue(t, "redis")
	host, port, _ := net.SplitHostPort(addrs[0])
	_, tlsPort, _ := net.SplitHostPort(addrs[1])
	file := write(t, dir, "redis.conf", strings.Join(append([]string{
		"bind " + host, "port " + port, "tls-port " + tlsPort, "requirepass " + Password,
		fmt.Sprintf("tls-cert-file %q\ntls-key-file %q\ntls-auth-clients no", cert.File, cert.KeyFile),
		`save ""`, "pidfile redis.pid",
	}, config...), "\n"))
	d := &Database{
		Addr:   addrs[0],
		URL:    "redis://:" + Password + "@" + addrs[0],
		TLSURL: "rediss://:" + Password + "@" + addrs[1] + "?sslrootcert=" + ca.File,
		t:      t, dir: dir, pidFile: filepath.Join(dir, "redis.pid"),
		command: []string{program, file},
		client:  []string{client, "-e", "-h", host, "-p", port, "-a", Password, "--no-auth-warning"},
		probe:   []string{"DBSIZE"},
		gentle:  syscall.SIGTERM, sudden: syscall.SIGKILL,
	}
	t.Cleanup(d.Crash)
	d.Start()
	return d
}

// RedisCluster starts a Redis Cluster of one node, which serves every slot.
func RedisCluster(t testing.TB) *Database {
	t.Helper()
	d := Redis(t, "cluster-enabled yes", "cluster-port "+strconv.Itoa(ReservePort(t)))
	d.Do("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
	d.await("cluster_state:ok", "CLUSTER", "INFO")
	return d
}

// IsRedis tells a Redis from a PostgreSQL.
func (d *Database) IsRedis() bool { return strings.HasPrefix(d.URL, "redis") }

// Start starts a server that is stopped, and waits until it answers.
func (d *Database) Start() {
	d.t.Helper()
	r := &run{TB: d.t}
	d.process, d.run = start(r, d.dir, d.Addr, d.command[0], d.command[1:]...), r
	d.await("", d.probe...)
}

// await repeats a command until it passes and prints part.
func (d *Database) await(part string, command ...string) {
	d.t.Helper()
	for deadline := time.Now().Add(startLimit); ; time.Sleep(20 * time.Millisecond) {
		output, err := d.ask(command)
		if err == nil && strings.Contains(output, part) {
			return
		}
		if time.Now().After(deadline) {
			d.t.Fatalf("%q does not give %q: %s\n%s", command, part, output, d.Log())
		}
	}
}

// Stop shuts the server down cleanly.
func (d *Database) Stop() { d.end(d.gentle) }

// Crash ends the server without letting it save anything.
func (d *Database) Crash() { d.end(d.sudden) }

func (d *Database) end(signal syscall.Signal) {
	d.t.Helper()
	if d.run != nil {
		must(d.t, syscall.Kill(d.PID(), signal))
		d.run.wait()
		d.run = nil
	}
}

// PID returns the id of the server's main process.
func (d *Database) PID() int {
	d.t.Helper()
	content, err := os.ReadFile(d.pidFile)
	must(d.t, err)
	first, _, _ := strings.Cut(string(content), "\n")
	pid, err := strconv.Atoi(first)
	must(d.t, err)
	return pid
}

// Do runs a command with the server's own client, and returns what it printed. Redis takes a word an
// argument, and PostgreSQL one string of SQL.
func (d *Database) Do(command ...string) string {
	d.t.Helper()
	output, err := d.ask(command)
	if err != nil {
		d.t.Fatalf("%q: %v: %s", command, err, output)
	}
	return output
}

func (d *Database) ask(command []string) (string, error) {
	output, err := exec.Command(d.client[0], slices.Concat(d.client[1:], command)...).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

// Replica starts a server that follows this one, and waits until it has its data.
func (d *Database) Replica() *Database {
	d.t.Helper()
	if !d.IsRedis() {
		return postgresStandby(d)
	}
	d.Do("CONFIG", "SET", "repl-diskless-sync-delay", "0")
	replica := Redis(d.t, "masterauth "+Password, "repl-diskless-sync-delay 0", "replicaof "+strings.Replace(d.Addr, ":", " ", 1))
	replica.await("master_link_status:up", "INFO", "replication")
	return replica
}

// Promote makes a replica a primary.
func (d *Database) Promote() {
	d.t.Helper()
	if d.IsRedis() {
		d.Do("REPLICAOF", "NO", "ONE")
	} else {
		d.Do("SELECT pg_promote()")
	}
}

// Demote makes a primary refuse writes in favour of another, and leaves its connections open. PostgreSQL
// cannot become a standby without ending them, so it is only made read-only.
func (d *Database) Demote(primary *Database) {
	d.t.Helper()
	if d.IsRedis() {
		host, port, _ := net.SplitHostPort(primary.Addr)
		d.Do("CONFIG", "SET", "masterauth", Password)
		d.Do("REPLICAOF", host, port)
		return
	}
	d.Do("ALTER SYSTEM SET default_transaction_read_only = on")
	d.Do("SELECT pg_reload_conf()")
	d.await("on", "SHOW transaction_read_only")
}
