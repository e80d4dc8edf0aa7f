//go:build linux || darwin

package install

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/internal/model/secrets"
)

func TestALargePackageIsReadOnceByEachEstateUntilItChanges(t *testing.T) {
	s := newSite(t)
	program := filepath.Join(s.dir, programName)
	check(t, os.WriteFile(program, []byte("a"), 0o700))
	check(t, os.Truncate(program, largePackage))
	settle := func() os.FileInfo {
		for {
			info, err := os.Stat(program)
			check(t, err)
			if settled(info) {
				return info
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	before := settle()
	hash, err := hashProgram(program)
	check(t, err)
	installed := s.catalogued(Pin{Version: unversioned, Path: program, Hashes: []string{hash}})
	check(t, os.MkdirAll(s.Home, 0o700))

	// reads checks the package as a new process would, and reports whether that hashed it.
	reads := func(estate string) bool {
		hashed.Delete(program)
		got, err := installed.BinaryFor(secrets.Key(estate))
		if err != nil || got != program {
			t.Fatalf("the program is %q: %v", got, err)
		}
		_, wasHashed := hashed.Load(program)
		return wasHashed
	}
	if got := [...]bool{reads("ours"), reads("ours"), reads("theirs")}; got != [...]bool{true, false, true} {
		t.Errorf("a first check, a second, and another estate's read the package: %v", got)
	}

	repinned := newInstalled(s.Module, s.Home, "acme/demo", Pin{Path: program, Hashes: []string{"h1:other"}})
	_, err = repinned.BinaryFor(secrets.Key("ours"))
	wantFault(t, err, "does not match")

	// The size and the modification time stay as they were.
	check(t, os.WriteFile(program, []byte("b"), 0o700))
	check(t, os.Truncate(program, largePackage))
	check(t, os.Chtimes(program, before.ModTime(), before.ModTime()))
	settle()
	_, err = installed.BinaryFor(secrets.Key("ours"))
	wantFault(t, err, "does not match")
}
