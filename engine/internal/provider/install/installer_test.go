package install

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

func want(constraints ...string) Request {
	return Request{Source: "acme/demo", Constraints: constraints}
}

// unpacked puts a release into the site's mirror.
func (s *site) unpacked(host, release, content string) {
	check(s.t, atomicfile.Update(filepath.Join(s.Mirror, host, "acme", "demo", release, platform, programName), []byte(content)))
}

// catalogued writes a lock file with that pin, and reads it back.
func (s *site) catalogued(pin Pin) *Installed {
	check(s.t, (&lockFile{Format: lockFormat, Providers: map[string]Pin{"acme/demo": pin}}).write(s.Module.Dir))
	catalog, err := NewWatcher(s.Module, s.Home).Catalog()
	check(s.t, err)
	installed, _ := catalog.Get("acme/demo")
	return installed
}

func TestMirrorChoosesAmongBothLayoutsAndHosts(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.9.0", "1.9.0")
	s.unpacked(otherDefaultHost, "1.10.0", "1.10.0")
	s.unpacked(defaultHost, "3.0.0-rc1", "3.0.0-rc1")
	s.unpacked("registry.test", "4.0.0", "another host's")
	zipped := filepath.Join(s.Mirror, defaultHost, "acme", "demo", programName+"_2.0.0_"+platform+".zip")
	check(t, atomicfile.Update(zipped, archiveOf(t, entry{name: programName, content: "2.0.0"})))

	s.install(want("~> 1.2"), Pin{}, "1.10.0")
	s.install(want("~> 1.2", "!= 1.10.0"), Pin{}, "1.9.0")
	s.install(want("3.0.0-rc1"), Pin{}, "3.0.0-rc1")
	pin := s.install(want(), Pin{}, "2.0.0")
	if hash, err := dirhash.HashZip(zipped, dirhash.Hash1); err != nil || !slices.Contains(pin.Hashes, hash) {
		t.Errorf("pin %+v lacks %s: %v", pin, hash, err)
	}

	s.refuse(want("latest"), Pin{}, "is not a version constraint")
	s.refuse(want("< 1"), Pin{}, "no release of provider acme/demo")
	s.refuse(Request{Source: "acme/nope"}, Pin{}, "does not have provider acme/nope")
	s.refuse(Request{Source: "../acme/demo"}, Pin{}, "is not a provider source")
	s.Mirror += "-typo"
	s.refuse(want(), Pin{}, "the mirror cannot be read")
}

func TestAPinMovesOnlyOnUpgrade(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.0.0", "old")
	pin := s.install(want(), Pin{}, "old")
	pin.Schema = "of 1.0.0"
	s.unpacked(defaultHost, "1.1.0", "new")

	s.install(want(), pin, "old")
	s.refuse(want(">= 1.1"), pin, "pins provider acme/demo at 1.0.0")

	s.Upgrade = true
	if moved := s.install(want(), pin, "new"); moved.Schema != "" || slices.Contains(moved.Hashes, pin.Hashes[0]) {
		t.Errorf("%+v keeps part of the old pin", moved)
	}
}

func TestAMirrorCannotSwapAPinnedPackage(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.0.0", "honest")
	pin := s.install(want(), Pin{}, "honest")
	s.unpacked(defaultHost, "1.0.0", "swapped")

	s.install(want(), pin, "honest")
	check(t, os.RemoveAll(s.Home))
	s.refuse(want(), pin, "matches none of the hashes")
}

func isRemembered(program string) bool {
	last, ok := hashed.Load(program)
	return ok && last.(*hashedPackage).contents != nil
}

func TestABinaryThatDoesNotMatchItsPinIsNeverHandedOut(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.0.0", "honest")
	pin := s.install(want(), Pin{}, "honest")
	installed := s.catalogued(pin)
	var program string
	for !isRemembered(program) {
		var err error
		program, err = installed.Binary()
		check(t, err)
		time.Sleep(5 * time.Millisecond)
	}

	before, err := os.Stat(program)
	check(t, err)
	check(t, os.WriteFile(program, []byte("forged"), 0o755))
	check(t, os.Chtimes(program, before.ModTime(), before.ModTime()))
	_, err = installed.Binary()
	wantFault(t, err, "does not match the hash")

	s.install(want(), pin, "honest")
	_, err = installed.Binary()
	check(t, err)

	check(t, os.RemoveAll(s.Home))
	_, err = installed.Binary()
	wantFault(t, err, "is not installed")
}

func TestInstallersShareAStore(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.0.0", "content")
	var group errgroup.Group
	for range 8 {
		group.Go(func() error {
			_, _, err := s.Installer.install(t.Context(), want(), Pin{})
			return err
		})
	}
	check(t, group.Wait())
}

func TestAPathProviderIsPinnedWhereItLies(t *testing.T) {
	s := newSite(t)
	request := Request{Source: "acme/demo", Path: filepath.Join(s.Module.Dir, "bin", "demo_v1.2.3")}
	s.refuse(request, Pin{}, "demo_v1.2.3")
	check(t, atomicfile.Update(request.Path, []byte("first")))
	pin := s.install(request, Pin{}, "first")
	if program, err := s.catalogued(pin).Binary(); program != request.Path || pin.Path != "bin/demo_v1.2.3" || pin.Version != "1.2.3" {
		t.Errorf("program %q, pin %+v, error %v", program, pin, err)
	}

	check(t, atomicfile.Update(request.Path, []byte("rebuilt")))
	_, err := s.catalogued(pin).Binary()
	wantFault(t, err, "does not match the hash")
	s.refuse(request, pin, "does not match the hash")
	s.refuse(request, Pin{Version: "1.0.0", Hashes: []string{"h1:released"}}, "is not the program that")
	s.Upgrade = true
	s.install(request, pin, "rebuilt")
}

func TestARecordingMustBeOfThePinnedVersion(t *testing.T) {
	s := newSite(t)
	old := Pin{Version: "1.0.0", Hashes: []string{"h1:kept"}}
	if pin, err := s.replayed(want(), old, "1.0.0"); err != nil || len(pin.Hashes) != 1 {
		t.Errorf("pin %+v, error %v", pin, err)
	}
	_, err := s.replayed(want(), old, "1.1.0")
	wantFault(t, err, "pins 1.0.0")
	_, err = s.replayed(want("< 1"), Pin{}, "1.1.0")
	wantFault(t, err, "does not allow")
}

func TestWatcherFollowsTheLockFile(t *testing.T) {
	s := newSite(t)
	watcher := NewWatcher(s.Module, s.Home)
	read := func(content string) (*Catalog, error) {
		check(t, atomicfile.Update(filepath.Join(s.Module.Dir, lockName), []byte(content)))
		return watcher.Catalog()
	}
	if empty, err := watcher.Catalog(); err != nil || len(empty.All()) != 0 {
		t.Fatalf("without a lock file: %v, %v", empty, err)
	}
	first, err := read(`{"format": 1, "providers": {"acme/demo": {"version": "1.0.0"}}}`)
	check(t, err)
	if again, err := read("\ufeff{\"format\":1,\r\n" + `"providers":{"acme/demo":{"version":"1.0.0"}}}`); again != first {
		t.Errorf("another layout gave another catalog: %v", err)
	}
	if moved, err := read(`{"format": 1, "providers": {"acme/demo": {"version": "1.0.1"}}}`); err != nil || moved.All()[0].Version != "1.0.1" {
		t.Errorf("the new pin was missed: %v", err)
	}
	for content, message := range map[string]string{
		`<<<<<<< HEAD`:  "is damaged",
		`{}`:            "names no format",
		`{"format": 2}`: "has format 2",
		`{"format": 1, "providers": {"../../x": {"version": "1.0.0"}}}`:   "not a provider source",
		`{"format": 1, "providers": {"acme/demo": {"version": "../.."}}}`: "not a version",
	} {
		_, err := read(content)
		wantFault(t, err, message)
	}
}

func TestASchemaMustMatchItsPin(t *testing.T) {
	installed := newSite(t).catalogued(Pin{Version: "1.0.0", Schema: hashSchema([]byte("{}"))})
	_, err := installed.Schema()
	wantFault(t, err, "has not been generated")
	check(t, atomicfile.Update(installed.SchemaFile, []byte(`{"types": {}}`)))
	_, err = installed.Schema()
	wantFault(t, err, "is not that of version 1.0.0")
	check(t, atomicfile.Update(installed.SchemaFile, []byte("{}")))
	_, err = installed.Schema()
	check(t, err)
}
