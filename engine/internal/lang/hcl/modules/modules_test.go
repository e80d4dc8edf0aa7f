package modules

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
	"github.com/plangate/plangate/engine/internal/sys/web"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zipOf(name, text string) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	file, _ := archive.Create(name)
	_, _ = file.Write([]byte(text))
	_ = archive.Close()
	return data.Bytes()
}

// tarOf packs main.tf, and a link to target.
func tarOf(target string) []byte {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	_ = archive.WriteHeader(&tar.Header{Name: "./real.txt", Mode: 0o644, Size: 3})
	_, _ = archive.Write([]byte("tar"))
	_ = archive.WriteHeader(&tar.Header{Name: "main.tf", Typeflag: tar.TypeSymlink, Linkname: target})
	_ = errors.Join(archive.Close(), compressed.Close())
	return data.Bytes()
}

// site is a registry on loopback that wants a token, and a plain server of archives that must get none.
type site struct {
	t               *testing.T
	root            string
	registry, files *httptest.Server
	module          string
	requests        atomic.Int32
}

func newSite(t *testing.T) *site {
	s := &site{t: t, root: t.TempDir()}
	s.files = httptest.NewServer(http.HandlerFunc(s.serveFile))
	s.registry = httptest.NewTLSServer(http.HandlerFunc(s.serveRegistry))
	t.Cleanup(s.files.Close)
	t.Cleanup(s.registry.Close)
	host := s.registry.Listener.Addr().String()
	s.module = host + "/acme/vpc/aws"
	t.Setenv("TF_TOKEN_"+host, "made-up")
	return s
}

func (s *site) serveRegistry(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if r.Header.Get("Authorization") != "Bearer made-up" {
		w.WriteHeader(http.StatusUnauthorized)
		return
	}
	switch strings.TrimPrefix(r.URL.Path, "/v1/acme/vpc/aws/") {
	case "/.well-known/terraform.json":
		fmt.Fprint(w, `{"modules.v1": "/v1/"}`)
	case "versions":
		fmt.Fprint(w, `{"modules": [{"versions": [{"version": "1.9.0"}, {"version": "1.10.0"},
			{"version": "2.0.0"}, {"version": "3.0.0-rc1"}, {"version": "0.1.0"}]}]}`)
	case "1.9.0/download", "1.10.0/download":
		w.Header().Set(locationHeader, s.files.URL+"/"+strings.Split(r.URL.Path, "/")[5]+".zip//*")
		w.WriteHeader(http.StatusNoContent)
	case "2.0.0/download":
		fmt.Fprintf(w, `{"location": %q}`, s.files.URL+"/2.0.0.zip//top")
	case "0.1.0/download":
		fmt.Fprintf(w, `{"location": %q}`, "file://"+s.root)
	default:
		http.NotFound(w, r)
	}
}

func (s *site) serveFile(w http.ResponseWriter, r *http.Request) {
	s.requests.Add(1)
	if r.Header.Get("Authorization") == "Bearer made-up" {
		s.t.Error("the token left its registry")
	}
	switch name := r.URL.Path[1:]; name {
	case "page":
		fmt.Fprint(w, `<html><meta content="./good.tar.gz" name="terraform-get"></html>`)
	case "blank":
	case "good.tar.gz", "nameless":
		_, _ = w.Write(tarOf("real.txt"))
	case "link.tgz":
		_, _ = w.Write(tarOf("../../../../secret"))
	case "climbing.zip":
		_, _ = w.Write(zipOf("../main.tf", ""))
	case "cut.zip":
		_, _ = w.Write(zipOf("main.tf", "")[:20])
	case "missing.zip":
		http.NotFound(w, r)
	default:
		_, _ = w.Write(zipOf("top/sub/main.tf", strings.TrimSuffix(name, ".zip")))
	}
}

// install runs as one init would, and returns the text of the module's main.tf.
func (s *site) install(source, versions string, upgrade bool) (string, error) {
	store := &Store{Root: s.root, Upgrade: upgrade, Progress: func(string) {}, Transport: s.registry.Client().Transport}
	installed, err := store.Install(s.t.Context(), Call{Key: "m", Source: source, Versions: versions})
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(filepath.Join(s.root, installed.Dir, "main.tf"))
	return string(text), err
}

func (s *site) want(text, source, versions string, upgrade bool) {
	s.t.Helper()
	if got, err := s.install(source, versions, upgrade); got != text || err != nil {
		s.t.Errorf("%s %s: got %q, %v; want %q", source, versions, got, err, text)
	}
}

func TestARegistryModuleStaysUntilItsConstraintOrAnUpgradeMovesIt(t *testing.T) {
	s := newSite(t)
	source := s.module + "//sub"
	s.want("1.9.0", source, "1.9.0", false)
	before := s.requests.Load()
	s.want("1.9.0", source, "~> 1.0", false)
	if s.requests.Load() != before {
		t.Error("a module that was installed was asked for again")
	}
	s.want("1.10.0", source, "~> 1.0", true)
	s.want("2.0.0", source, ">= 2", false)
	check(t, os.RemoveAll(filepath.Join(s.root, ".terraform/modules/m")))
	s.want("2.0.0", source, "", false)

	t.Setenv("TF_TOKEN_"+s.registry.Listener.Addr().String(), "")
	_, err := s.install(source, "", true)
	if refusal, ok := errors.AsType[web.UnauthorizedError](err); !ok || !strings.Contains(refusal.Advice, "TF_TOKEN_") {
		t.Errorf("without a token: %v", err)
	}
}

func TestArchivesAreInstalledOrRefusedWhole(t *testing.T) {
	s := newSite(t)
	at := s.files.URL
	s.want("a", at+"/a.zip//top/sub", "", false)
	s.want("tar", at+"/page", "", false)
	sum := sha256.Sum256(tarOf("real.txt"))
	s.want("tar", fmt.Sprintf("%s/nameless?archive=tgz&checksum=sha256:%x", at, sum), "", false)
	s.want("tar", at+"/good.tar.gz", "", false)

	withSecrets := strings.Replace(at, "://", "://me:hunter2@", 1) + "/missing.zip?token=hunter2"
	for _, c := range []struct{ source, versions, want string }{
		{at + "/link.tgz", "", "a link that leads out"},
		{at + "/climbing.zip", "", "outside the module"},
		{at + "/cut.zip", "", "its archive was refused"},
		{at + "/a.zip?checksum=sha256:00", "", "not the one in its source"},
		{at + "/a.zip//none", "", `no directory "none"`},
		{at + "/blank", "", "?archive=zip"},
		{at + "/a.zip", "1.0", "only a module from a registry"},
		{withSecrets, "", "not found"},
		{s.module, "> 5", "the newest are [3.0.0-rc1 2.0.0"},
		{s.module, "0.1.0", "no repository or URL"},
		{s.module + "x", "", "has no module"},
		{"hg::" + at + "/repository", "", "tofu get"},
		{"git::ext::sh", "", "must begin with"},
		{"git::file:///none?ref=--help", "", "not a branch"},
	} {
		_, err := s.install(c.source, c.versions, false)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", c.source, err, c.want)
		}
	}
	before := s.requests.Load()
	s.want("tar", at+"/good.tar.gz", "", false)
	left, _ := os.ReadDir(filepath.Join(s.root, ".terraform/modules"))
	if len(left) != 2 || s.requests.Load() != before {
		t.Errorf("the failures left %v, or lost what was installed", left)
	}
}

func TestARepositoryIsCheckedOutAtItsRef(t *testing.T) {
	s := newSite(t)
	repository := t.TempDir()
	git := func(arguments ...string) string {
		cmd := exec.Command(enginetest.Program(t, "git"), arguments...)
		cmd.Dir = repository
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a",
			"GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_EMAIL=a@example.com")
		output, err := cmd.Output()
		check(t, err)
		return strings.TrimSpace(string(output))
	}
	commit := func(text string) string {
		check(t, os.MkdirAll(filepath.Join(repository, "sub"), 0o700))
		check(t, os.WriteFile(filepath.Join(repository, "sub/main.tf"), []byte(text), 0o600))
		git("add", ".")
		git("commit", "-m", text)
		return git("rev-parse", "HEAD")
	}
	git("init")
	first := commit("first")
	commit("tagged")
	git("tag", "v1")
	commit("branched")
	git("branch", "side")
	commit("last")
	git("update-server-info")
	server := httptest.NewServer(http.FileServer(http.Dir(repository)))
	defer server.Close()

	local := "git::file://" + filepath.ToSlash(repository) + "//sub"
	s.want("last", local, "", false)
	s.want("first", local+"?ref="+first, "", false)
	s.want("branched", local+"?ref=side", "", false)
	s.want("tagged", local+"?ref=v1&depth=1", "", false)
	s.want("tagged", "git::"+server.URL+"/.git//sub?ref=v1", "", false)
	if _, err := s.install(local+"?ref=v2", "", false); err == nil || !strings.Contains(err.Error(), "v2") {
		t.Errorf("an unknown ref: %v", err)
	}
}
