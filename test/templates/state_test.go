package templates_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"http_loader/test/rig"
)

func TestWhichChangesKeepThePosition(t *testing.T) {
	base := byCursor.With(rig.Keys{"header": "Authorization: Bearer first-token", "body": `{"api_key": "first-key", "n": 1}`})
	alias := rig.Keys{"alias": "audit"}
	type c struct {
		both, change rig.Keys
		after        int
	}
	each(t, map[string]c{
		"none":                  {nil, nil, 1},
		"a header":              {nil, rig.Keys{"header": "Authorization: Bearer second-token"}, 1},
		"a key in the body":     {nil, rig.Keys{"body": `{"api_key": "second-key", "n": 1}`}, 1},
		"timing and output":     {nil, rig.Keys{"pull_interval": "1m", "out": "{}"}, 1},
		"the body":              {nil, rig.Keys{"body": `{"api_key": "first-key", "n": 2}`}, 0},
		"the method":            {nil, rig.Keys{"method": "PUT"}, 0},
		"the body, with alias":  {alias, rig.Keys{"body": `{"n": 2}`}, 0},
		"the alias":             {alias, rig.Keys{"alias": "other"}, 0},
		"an alias for no alias": {nil, alias, 0},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, feed)
		s := r.Start(base.With(c.both))
		old := filepath.Base(s.StateFile())
		r.WantLog("INFO", "no saved position", old)
		s.Keys = s.Keys.With(c.change)
		s.Restart()
		wantAfters(r, 0, c.after)
		if filepath.Base(s.StateFile()) == old && c.after == 0 {
			r.WantLog("WARN", "the request has been edited")
		} else if c.after == 0 {
			r.WantLog("WARN", "no saved position", "no running input claims "+old)
		}
	})
}

func TestAPositionFromAnotherServerIsRefused(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		r.Secret("tenant", host)
		s := r.Start(byCursor.With(rig.Keys{"url": strings.Replace(byCursor["url"], host, "{{secrets.tenant}}", 1)}))
		s.Stop()
		r.Secret("tenant", "other.test")
		r.WantError(s.TryStart(), "another server", "alias")
		r.Secret("tenant", host)
		s.Start()
		wantAfters(r, 0, 1)
	})
}

func TestTwoInputsCannotShareState(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		r.Start(byCursor.With(rig.Keys{"header": "Tenant: a"}))
		twin := r.Source(byCursor.With(rig.Keys{"header": "Tenant: b"}))
		r.WantError(twin.TryStart(), "in use", "alias")
		twin.Keys["alias"] = "b"
		twin.Start()
		wantEachOnce(r, twin, 2)
		r.Equal(r.Logs("no running input claims"), []string{})
	})
}

func TestDataExp(t *testing.T) {
	type c struct {
		exp   string
		idle  time.Duration
		after int
	}
	each(t, map[string]c{
		"young": {"1h", 59 * time.Minute, 1},
		"old":   {"1h", 61 * time.Minute, 0},
		"never": {"0s", 9000 * time.Hour, 1},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, feed)
		s := r.Start(byCursor.With(rig.Keys{"data_exp": c.exp}))
		s.Stop()
		r.Sleep(c.idle)
		s.Start()
		wantAfters(r, 0, c.after)
		r.Equal(len(r.Logs("over data_exp")), 1-c.after)
	})
}

func TestDataExpSparesARunningSource(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Start(byCursor.With(rig.Keys{"data_exp": "1m", "pull_interval": "1h"}))
		s.Sink.Lose()
		wantAfters(r, 0, 1, 1)
	})
}

func TestDataDirUnset(t *testing.T) {
	if _, err := os.Stat("/data/storage"); err == nil {
		t.Skip("SKIPPED: /data/storage exists here, and would be used")
	}
	each(t, map[string]string{
		"STATE_DIRECTORY": "http_loader",
		"XDG_STATE_HOME":  "http_loader",
		"HOME":            ".local/state/http_loader",
		"TMPDIR":          "http_loader-" + strconv.Itoa(os.Geteuid()),
	}, func(r *rig.Rig, below string) {
		for _, name := range []string{"STATE_DIRECTORY", "XDG_STATE_HOME", "HOME"} {
			r.Setenv(name, "")
		}
		variable := filepath.Base(r.Name())
		r.Setenv(variable, r.DataDir)
		r.Serve(host, feed)
		r.Start(byCursor.With(rig.Keys{"data_dir": "", "alias": "a"})).Restart()
		wantAfters(r, 0, 1)
		info, err := os.Stat(filepath.Join(r.DataDir, below, "a.http_loader.db"))
		r.Must(err)
		r.Equal(info.Mode(), os.FileMode(0o600))
		r.Equal(len(r.Logs("set data_dir")) > 0, variable == "TMPDIR")
	})
}

func TestACorruptFileIsLeftAloneAndNothingIsAsked(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, feed)
		s := r.Start(byCursor)
		s.Stop()
		good, err := os.ReadFile(s.StateFile())
		r.Must(err)
		junk := strings.Repeat("junk", 10000)
		r.Must(os.WriteFile(s.StateFile(), []byte(junk), 0o600))
		s.Start()
		r.Sleep(time.Minute)
		r.WantLog("ERROR", s.StateFile(), "corrupt")
		left, err := os.ReadFile(s.StateFile())
		r.Must(err)
		r.Equal(string(left) == junk, true)

		r.Must(os.WriteFile(s.StateFile(), good, 0o600))
		wantAfters(r, 0, 1)
	})
}

// bulky is feed with a page of a given size, and its cursor in an object.
func bulky(size int) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		after, _ := strconv.Atoi(req.FormValue("after"))
		rig.JSON(fmt.Sprintf(`{"events": [{"id": %d, "text": "%s"}], "page": {"next": %[1]d}}`, after+1, strings.Repeat("x", size)))(w, req)
	}
}

func TestALargeResponseResumes(t *testing.T) {
	const field = "{{.Response.Body.page.next | default 0}}"
	type c struct {
		after, store string
		mostSaved    int
	}
	each(t, map[string]c{
		"a field":            {field, "", 1000},
		"the stated default": {field, "{{toJson .Response.Body}}", 1000},
		"a length":           {"{{mul .Index (len .Response.Body.events)}}", "", 1000},
		"one element kept":   {"{{(last .Response.Body.events).id | default 0}}", `{"events": [{{pick (last .Response.Body.events) "id" | toJson}}]}`, 1000},
		"the last element":   {"{{(last .Response.Body.events).id | default 0}}", "", 7 << 20},
	}, func(r *rig.Rig, c c) {
		r.Serve(host, bulky(6<<20))
		s := r.Start(byCursor.With(rig.Keys{"url": api + "/?after=" + c.after, "store_response_body": c.store}))
		s.Restart()
		wantAfters(r, 0, 1)
		if size := len(s.Saved()); size > c.mostSaved {
			r.Errorf("the position takes %d bytes", size)
		}
	})
}

func TestStoreResponseBody(t *testing.T) {
	rig.Run(t, func(r *rig.Rig) {
		r.Serve(host, bulky(3))
		s := r.Start(byCursor.With(rig.Keys{
			"url":                 api + "/?after={{.Response.Body.page.next | default 0}}",
			"store_response_body": `{{toJson (pick .Response.Body "page")}}`,
		}))
		s.Restart()
		wantAfters(r, 0, 1, 2)
		s.Stop()
		r.Equal(strings.Contains(s.Saved(), `"body":{"page":{"next":3}}`), true)
	})
}
