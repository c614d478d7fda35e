package servers

import (
	"fmt"
	"testing"
)

// Nginx starts nginx with its stock limits in front of a port of loopback, and returns its own port.
func Nginx(t testing.TB, upstream int) (port int) {
	t.Helper()
	program := find(t, "nginx")
	dir, port := t.TempDir(), ReservePort(t)
	config := write(t, dir, "nginx.conf", fmt.Sprintf(`daemon off; master_process off; pid nginx.pid;
events {}
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server { listen 127.0.0.1:%d; location / { proxy_pass http://127.0.0.1:%d; } }
}
`, port, upstream))
	start(t, dir, fmt.Sprint("127.0.0.1:", port), program, "-p", dir, "-e", "stderr", "-c", config)
	return port
}
