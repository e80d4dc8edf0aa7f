//go:build linux

package main_test

import (
	"archive/zip"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// serveModule serves an archive whose module calls one beside it, which uses the test provider.
func serveModule(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		archive := zip.NewWriter(w)
		for name, text := range map[string]string{
			"outer/main.tf": `module "inner" { source = "../inner" }`,
			"inner/name":    "from-the-archive",
			"inner/main.tf": strings.ReplaceAll(builtinRootInHCL, "builtin", "test") +
				"resource \"test_thing\" \"x\" {\n  name  = file(\"${path.module}/name\")\n  value = path.module\n}\n",
		} {
			file, _ := archive.Create(name)
			_, _ = file.Write([]byte(text))
		}
		_ = archive.Close()
	}))
	t.Cleanup(server.Close)
	return server
}

func TestInitAndOpenTofuUseEachOthersModulesAndPins(t *testing.T) {
	t.Parallel()
	const lockFile = ".terraform.lock.hcl"
	server := serveModule(t)
	variable := mirrorWithTestProvider(t)
	_, mirror, _ := strings.Cut(variable, "=")
	releases := filepath.Join(mirror, "registry.opentofu.org/plangate/test")
	files := map[string]string{"main.tf": `module "outer" { source = "` + server.URL + `/m.zip//outer" }`}
	tofu := func(e *estate, arguments ...string) string {
		cmd := exec.Command(enginetest.Program(t, "tofu"), append(arguments, "-no-color")...)
		cmd.Dir = e.dir
		cmd.Env = e.env
		return outputOf(t, cmd)
	}
	planned := []string{"module.outer.module.inner.test_thing.x", "from-the-archive", ".terraform/modules/outer/inner"}

	ours := newEstate(t, files, variable)
	theirs := &estate{t: t, binary: ours.binary, dir: t.TempDir(), env: ours.env}
	theirs.write("main.tf", files["main.tf"])
	tofu(theirs, "init", "-plugin-dir="+mirror)
	server.Close()

	tofu(ours, "init", "-plugin-dir="+mirror)
	wantContains(t, tofu(ours, "plan"), planned...)
	wantContains(t, ours.run("plan"), planned...)

	newer := filepath.Join(releases, "1.1.0", runtime.GOOS+"_"+runtime.GOARCH)
	check(t, os.MkdirAll(newer, 0o700))
	check(t, os.Symlink(enginetest.TestProvider(t), filepath.Join(newer, "terraform-provider-test")))
	pins := theirs.read(lockFile)
	wantContains(t, theirs.run("init"), "plangate/test v1.0.0")
	wantContains(t, theirs.run("plan"), planned...)
	if theirs.read(lockFile) != pins {
		t.Fatal("OpenTofu's lock file was changed")
	}

	theirs.edit(lockFile, "1.0.0", "1.1.0")
	wantExit(t, theirs.command("plan"), 6, "pins provider plangate/test at 1.1.0")
	wantContains(t, theirs.run("init"), "plangate/test v1.1.0")
	theirs.write(lockFile, regexp.MustCompile(`h1:.`).ReplaceAllString(pins, "h1:-"))
	wantExit(t, theirs.command("init"), 1, "none of the hashes that "+lockFile+" pins")
	theirs.write(lockFile, pins[:len(pins)-4])
	wantExit(t, theirs.command("init"), 6, lockFile+":")
	theirs.remove(lockFile)
	theirs.edit("main.tf", "m.zip", "other.zip")
	wantExit(t, theirs.command("plan"), 6, "installed from another source")
}
