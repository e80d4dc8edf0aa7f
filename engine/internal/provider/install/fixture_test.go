package install

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

const programName = "terraform-provider-demo"

type entry struct {
	name, content string
	mode          fs.FileMode
}

func archiveOf(t *testing.T, entries ...entry) []byte {
	t.Helper()
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name, Method: zip.Deflate}
		header.SetMode(e.mode | 0o644)
		w, err := archive.CreateHeader(header)
		check(t, err)
		_, err = w.Write([]byte(e.content))
		check(t, err)
	}
	check(t, archive.Close())
	return buffer.Bytes()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site is a module, a store and an installer that is given a mirror or a registry by its test.
type site struct {
	*Installer
	t        *testing.T
	dir      string
	messages []string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, dir: t.TempDir()}
	note := func(line string) { s.messages = append(s.messages, line) }
	s.Installer = &Installer{
		Module: Module{Dir: filepath.Join(s.dir, "module"), Generated: filepath.Join(s.dir, "module", "generated")},
		Home:   filepath.Join(s.dir, "home"), Mirror: filepath.Join(s.dir, "mirror"),
		Progress: note, Warn: note,
	}
	return s
}

// install checks that the provider installs, and that its program has that content.
func (s *site) install(request Request, old Pin, content string) Pin {
	s.t.Helper()
	pin, program, err := s.Installer.install(s.t.Context(), request, old)
	check(s.t, err)
	if got, err := os.ReadFile(program); err != nil || string(got) != content {
		s.t.Fatalf("the program holds %q, %v; want %q", got, err, content)
	}
	return pin
}

func (s *site) refuse(request Request, old Pin, want string) {
	s.t.Helper()
	_, _, err := s.Installer.install(s.t.Context(), request, old)
	wantFault(s.t, err, want)
}

func wantFault(t *testing.T, err error, want string) {
	t.Helper()
	if !fault.Is(err, fault.ProviderError) && !fault.Is(err, fault.InvalidSpec) || !strings.Contains(err.Error(), want) {
		t.Fatalf("error = %v; want one that says %q", err, want)
	}
}

func (s *site) wantMessage(want string) {
	s.t.Helper()
	if !strings.Contains(strings.Join(s.messages, "\n"), want) {
		s.t.Errorf("messages %q lack %q", s.messages, want)
	}
}

func (s *site) wantNoFiles() {
	s.t.Helper()
	check(s.t, filepath.WalkDir(s.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			s.t.Errorf("%s was left behind", path)
		}
		return err
	}))
}
