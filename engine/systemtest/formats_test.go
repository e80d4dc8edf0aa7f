package systemtest

import (
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

// The files in testdata/v1 were written by format version 1, and are never to be written again.
func TestAPlanFileOfVersionOneStillApplies(t *testing.T) {
	s := &site{t: t, options: engine.Options{Root: t.TempDir(), Home: t.TempDir(), PluginDir: t.TempDir()}}
	check(t, os.CopyFS(s.options.Root, os.DirFS("testdata/v1")))
	s.run("init").succeeds()
	s.run("state", "restore", "estate.backup").succeeds("Restored 1 record")

	newer := strings.Replace(s.readFile("change.plan"), `"version":1`, `"version":2`, 1)
	s.writeFile("newer.plan", newer)
	s.run("apply", "newer.plan").exits(1, "version 2")
	want(t, "the newer plan is untouched", s.readFile("newer.plan") == newer, "true")

	s.run("show", "change.plan").succeeds("Plan: 2 to add, 0 to change, 1 to destroy")
	s.run("apply", "change.plan").succeeds("2 added")
	s.run("plan").succeeds("No changes.")
}
