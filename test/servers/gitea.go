package servers

import (
	"fmt"
	"net"
	"slices"
	"testing"
)

// Gitea starts a forge in which User has an account. It has the stock cap of 50 items on a page, and nothing that
// calls out.
func Gitea(t testing.TB) *API {
	t.Helper()
	program, git, addr := find(t, "gitea"), find(t, "git"), FreeAddress(t)
	dir, asUser := unprivileged(t)
	host, port, _ := net.SplitHostPort(addr)
	// Gitea adds its secrets to the config, so that must be its own file.
	template := write(t, dir, "template.ini", fmt.Sprintf(`
[server]
HTTP_ADDR = %s
HTTP_PORT = %s
ROOT_URL = http://%s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 60000
[git]
PATH = %s
[security]
INSTALL_LOCK = true
; The password is checked at each request.
PASSWORD_HASH_ALGO = pbkdf2$1$32
[indexer]
ISSUE_INDEXER_TYPE = db
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[federation]
ENABLED = false
[mirror]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
`, host, port, addr, git))
	prepare(t, dir, slices.Concat(asUser, []string{"cp", template, "app.ini"}))

	gitea := slices.Concat(asUser, []string{"env", "HOME=" + dir, program, "--work-path", dir, "--config", dir + "/app.ini"})
	prepare(t, dir, slices.Concat(gitea, []string{"migrate"}))
	prepare(t, dir, slices.Concat(gitea, []string{
		"admin", "user", "create", "--username", User, "--password", Password, "--email", User + "@example.com", "--must-change-password=false",
	}))
	p := start(t, dir, addr, gitea[0], slices.Concat(gitea[1:], []string{"web"})...)
	return &API{process: p, URL: "http://" + addr}
}
