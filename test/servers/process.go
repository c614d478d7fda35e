// Package servers runs, for the length of a test, servers that we did not write. Each listens on a
// free loopback port and has a config of its own. A test is skipped if its server is not installed.
package servers

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const (
	startLimit = 2 * time.Minute
	// nobody is who runs the servers that refuse root.
	nobody = 65534
)

// find returns the path of a program, which may be outside an ordinary user's PATH.
func find(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{name, "/usr/sbin/" + name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	t.Skip("SKIPPED: " + name + " is not installed")
	return ""
}

// ReservePort binds a loopback port without listening until the test ends, so that nobody else is given it
// while its server is down.
func ReservePort(t testing.TB) int {
	t.Helper()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	must(t, err)
	t.Cleanup(func() { syscall.Close(fd) })
	must(t, syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))
	must(t, syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	address, err := syscall.Getsockname(fd)
	must(t, err)
	return address.(*syscall.SockaddrInet4).Port
}

// FreeAddress returns a reserved loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	t.Helper()
	return "127.0.0.1:" + strconv.Itoa(ReservePort(t))
}

// freeAddrs returns n different loopback addresses that nothing listens on.
func freeAddrs(t testing.TB, n int) []string {
	t.Helper()
	addrs := make([]string, n)
	for i := range addrs {
		addrs[i] = FreeAddress(t)
	}
	return addrs
}

// A process is a running server.
type process struct {
	t       testing.TB
	program string
	log     string
	kill    func() error
	exited  chan struct{}
}

// start runs a command in dir until the test ends, and waits for it to listen on addr.
func start(t testing.TB, dir, addr, program string, args ...string) *process {
	t.Helper()
	p := &process{t: t, program: program, log: filepath.Join(dir, "output.log"), exited: make(chan struct{})}
	output, err := os.OpenFile(p.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	must(t, err)
	defer output.Close()

	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, output, output
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Apache signals its whole group when it stops
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	must(t, cmd.Start())
	p.kill = cmd.Process.Kill
	go func() {
		defer close(p.exited)
		_ = cmd.Wait() // it ends by our signal
	}()
	t.Cleanup(func() { <-p.exited })

	p.await("listening", func() bool {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			conn.Close()
		}
		return err == nil
	})
	return p
}

// await waits for a server that is starting to reach a state.
func (p *process) await(state string, reached func() bool) {
	p.t.Helper()
	for deadline := time.After(startLimit); !reached(); {
		select {
		case <-p.exited:
			p.t.Fatalf("%s exited at start:\n%s", p.program, p.Log())
		case <-deadline:
			p.t.Fatalf("%s is not %s after %s:\n%s", p.program, state, startLimit, p.Log())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// awaitOK is for a server that listens before it is ready.
func (p *process) awaitOK(url string) {
	p.t.Helper()
	client := http.Client{Timeout: startLimit}
	p.await("answering "+url, func() bool {
		response, err := client.Get(url)
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
}

// Log returns what the server has logged so far.
func (p *process) Log() string {
	p.t.Helper()
	content, err := os.ReadFile(p.log)
	must(p.t, err)
	return string(content)
}

// unprivileged returns a directory for a server that refuses root, and the words to put before its command.
// The test's own directory is closed to other users.
func unprivileged(t testing.TB) (dir string, asUser []string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "server")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	if os.Geteuid() != 0 {
		return dir, nil
	}
	must(t, os.Chown(dir, nobody, nobody))
	return dir, []string{find(t, "setpriv"), "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups"}
}

// prepare runs a command in dir to its end.
func prepare(t testing.TB, dir string, command []string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// write makes a file that any user can read, whatever the umask, and returns its path.
func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(content), 0o644))
	must(t, os.Chmod(path, 0o644))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
