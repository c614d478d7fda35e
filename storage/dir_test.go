package storage_test

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"http_loader/storage"
	"http_loader/test/storetest"
)

func TestDirIsChosenInOrder(t *testing.T) {
	root := t.TempDir()
	at := func(path string) string { return filepath.Join(root, path) }
	must(t, os.WriteFile(at("file"), nil, 0o600))
	temporary := at("tmp/http_loader-" + strconv.Itoa(os.Geteuid()))
	for name, test := range map[string]struct{ volume, service, xdg, home, want string }{
		"the volume":          {root, at("service"), at("xdg"), at("home"), root},
		"the service's":       {at("none"), at("service") + ":" + at("second"), at("xdg"), at("home"), at("service/http_loader")},
		"XDG's":               {at("file"), "", at("xdg"), at("home"), at("xdg/http_loader")},
		"the home":            {at("none"), "", "relative", at("home"), at("home/.local/state/http_loader")},
		"past a bad one":      {at("none"), at("file"), at("xdg"), "", at("xdg/http_loader")},
		"the temporary, last": {at("none"), "", "", at("file"), temporary},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("STATE_DIRECTORY", test.service)
			t.Setenv("XDG_STATE_HOME", test.xdg)
			t.Setenv("HOME", test.home)
			t.Setenv("TMPDIR", at("tmp"))
			dir, err := storage.ChooseDir(test.volume)
			if want := (storage.Dir{Path: test.want, Temporary: test.want == temporary}); err != nil || dir != want {
				t.Fatalf("got %v, %v; want %v", dir, err, want)
			}
		})
	}
}

func TestPlantedTemporaryDirIsRefused(t *testing.T) {
	for name, plant := range map[string]func(path string) error{
		"a link":        func(path string) error { return os.Symlink(t.TempDir(), path) },
		"open to other": func(path string) error { _ = os.Mkdir(path, 0o700); return os.Chmod(path, 0o777) },
	} {
		t.Run(name, func(t *testing.T) {
			root := t.TempDir()
			for _, variable := range []string{"STATE_DIRECTORY", "XDG_STATE_HOME", "HOME"} {
				t.Setenv(variable, "")
			}
			t.Setenv("TMPDIR", root)
			must(t, plant(filepath.Join(root, "http_loader-"+strconv.Itoa(os.Geteuid()))))
			_, err := storage.ChooseDir(filepath.Join(root, "none"))
			storetest.WantMessage(t, err, "not a private directory")
		})
	}
}

func TestOnlyOurOldStraysAreSwept(t *testing.T) {
	dir, old := t.TempDir(), time.Now().Add(-2*storage.StrayAge)
	kept := []string{".spool-notes", "a.http_loader.db", "tail.db"}
	for _, name := range append([]string{storage.ScratchPrefix + "12", storage.DraftPrefix + "34"}, kept...) {
		must(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
		must(t, os.Chtimes(filepath.Join(dir, name), old, old))
	}
	must(t, os.WriteFile(filepath.Join(dir, storage.ScratchPrefix+"56"), nil, 0o600))
	_, err := storage.OpenDir(dir)
	must(t, err)
	storetest.WantFiles(t, dir, append(kept, storage.ScratchPrefix+"56")...)
}

// A source waits for a full disk, and must then come back to the same directory.
func TestATemporaryDirThatCannotBeMadeYetIsStillChosen(t *testing.T) {
	for _, variable := range []string{"STATE_DIRECTORY", "XDG_STATE_HOME", "HOME"} {
		t.Setenv(variable, "")
	}
	blocked := filepath.Join(t.TempDir(), "tmp")
	must(t, os.WriteFile(blocked, nil, 0o600))
	t.Setenv("TMPDIR", blocked)
	dir, err := storage.ChooseDir(blocked)
	if err == nil || filepath.Dir(dir.Path) != blocked {
		t.Fatalf("got %v, %v", dir, err)
	}
	must(t, os.Remove(blocked))
	must(t, dir.Prepare())
	must(t, os.Chmod(dir.Path, 0o777))
	storetest.WantMessage(t, dir.Prepare(), "not a private directory")
}

func TestScratchMakesARemovedDirectoryAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gone")
	file, err := storage.Scratch(dir)
	must(t, err)
	must(t, file.Close())
	storetest.WantMode(t, dir, 0o700)
	storetest.WantFiles(t, dir)
}
