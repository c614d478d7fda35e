package main

import (
	"os"
	"testing"
)

// TestCoverageInAFile runs the script that TestStores runs on servers.
func TestCoverageInAFile(t *testing.T) {
	dir := t.TempDir()
	script, err := os.ReadFile("testdata/stores/coverage.txtar")
	if err == nil {
		err = os.WriteFile(dir+"/coverage.txtar", script, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, dir, "STATE_URL=")
}
