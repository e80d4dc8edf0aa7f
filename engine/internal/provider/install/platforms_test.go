package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

func (s *site) pin(source string) Pin {
	s.t.Helper()
	lock, err := readLock(s.Module.Dir)
	check(s.t, err)
	return lock.Providers[source]
}

func (s *site) setPins(pins map[string]Pin) {
	s.t.Helper()
	check(s.t, (&lockFile{Format: lockFormat, Providers: pins}).write(s.Module.Dir))
}

func (s *site) lock(request Request, platforms ...string) error {
	_, err := s.Lock(s.t.Context(), []Request{request}, platforms)
	return err
}

func TestLockAddsThisPlatformAndMovesNoVersion(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.0.0", "old")
	s.unpacked(defaultHost, "1.1.0", "new")
	foreign := Pin{Version: "1.0.0", Hashes: []string{"h1:another-platform"}, Schema: "kept"}
	s.setPins(map[string]Pin{"acme/demo": foreign, "acme/retired": foreign})
	_, _, err := s.Installer.install(t.Context(), want(), foreign)
	if next := fault.From(err, fault.ProviderError).Next; !strings.Contains(next, "plangate providers lock") {
		t.Errorf("the advice is %q", next)
	}

	check(t, s.lock(want()))
	pin := s.install(want(), s.pin("acme/demo"), "old")
	if len(pin.Hashes) != 2 || !pin.has("h1:another-platform") || pin.Schema != "kept" {
		t.Errorf("pin = %+v", pin)
	}
	s.wantMessage("the pin of acme/retired, which this root does not use, stays as it is")
}

func TestLockCoversOtherPlatformsOrChangesNothing(t *testing.T) {
	s := newSite(t)
	s.unpacked(defaultHost, "1.0.0", "here")
	releases := filepath.Join(s.Mirror, defaultHost, "acme", "demo")
	check(t, atomicfile.Update(filepath.Join(releases, "1.0.0", "plan9_arm", programName), []byte("plan9")))
	zipped := archiveOf(t, entry{name: programName + "_v1.0.0.exe", content: "windows"})
	check(t, atomicfile.Update(filepath.Join(releases, programName+"_1.0.0_windows_386.zip"), zipped))

	wantFault(t, s.lock(want(), "plan9_arm", "solaris_amd64"), "for solaris_amd64")
	if err := s.lock(want(), "../x"); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("a malformed platform gave %v", err)
	}
	if pin := s.pin("acme/demo"); pin.Version != "" {
		t.Errorf("a failure pinned %+v", pin)
	}

	check(t, s.lock(want(), "plan9_arm", "windows_386", platform))
	pin := s.pin("acme/demo")
	if len(pin.Hashes) != 4 || !slices.Equal(s.install(want(), pin, "here").Hashes, pin.Hashes) {
		t.Errorf("pin = %+v", pin)
	}
}

func TestLockTakesARegistrysSignedHashesUnlessItWasRepublished(t *testing.T) {
	r := newRelease(t, newPublisher(t, 0))
	s := r.serve(t)
	s.setPins(map[string]Pin{demo.Source: {Version: "1.2.0", Hashes: []string{"h1:another-platform"}}})
	check(t, s.lock(demo))
	if pin := s.pin(demo.Source); !pin.has("zh:"+otherPlatformSum) || len(pin.Hashes) != 4 {
		t.Errorf("pin = %+v", pin)
	}
	wantFault(t, s.lock(demo, "plan9_arm"), "does not have it for plan9_arm")

	s.setPins(map[string]Pin{demo.Source: {Version: "1.2.0", Hashes: []string{"zh:old", "zh:" + otherPlatformSum}}})
	wantFault(t, s.lock(demo), "signed checksums are not those")
}

func TestLockAddsThisPlatformsProgramOfAPathProvider(t *testing.T) {
	s := newSite(t)
	foreign := Pin{Version: unversioned, Path: "own", Hashes: []string{"h1:other"}, Schema: "s"}
	s.setPins(map[string]Pin{"acme/demo": foreign})
	request := Request{Source: "acme/demo", Path: filepath.Join(s.Module.Dir, "own")}
	check(t, os.WriteFile(request.Path, []byte("built here"), 0o700))
	s.refuse(request, s.pin("acme/demo"), "does not match")
	check(t, s.lock(request))
	if pin := s.install(request, s.pin("acme/demo"), "built here"); len(pin.Hashes) != 2 || pin.Schema != "" {
		t.Errorf("pin = %+v", pin)
	}
}
