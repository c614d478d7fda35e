package admin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"http_loader/test/rig"
)

// None of these canaries stands where it could be known for a secret.
func TestTheConfigShowsNoFreeText(t *testing.T) {
	run(t, func(d *desk) {
		file := filepath.Join(d.TempDir(), "keys.yaml")
		d.Must(os.WriteFile(file, []byte("timeout: 9s\nbody: canary-in-a-file\n"), 0o600))
		_, keys := d.feed("api.test", 1)
		d.start("a", keys.With(rig.Keys{
			"url": "http://api.test/canary-path?k=canary-query", "header": `X-Odd: {{b64enc "canary-header"}}`, "config_file": file,
			"auth_basic_username": "canary-user", "wait": `{{if eq "canary" ""}}1s{{else}}0s{{end}}`, "setup_url": "http://canary@api.test/",
		}))
		text := d.get(a + "/config")
		d.Equal(strings.Contains(text, "canary"), false)
		var shown map[string]string
		d.Must(json.Unmarshal([]byte(text), &shown))
		for key, want := range map[string]string{
			"url": "http://api.test/***", "header": "***", "body": "***", "timeout": "9s",
			"records": ".items", "pagination": "cursor", "cursor_param": "after", "pull_interval": "1m",
		} {
			d.Equal(shown[key], want)
		}
	})
}
