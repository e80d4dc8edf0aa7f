package install

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestTheChosenVersionIsOpenTofus(t *testing.T) {
	tofu := enginetest.Program(t, "tofu")
	s := newSite(t)
	for _, release := range []string{"2.9.0", "3.0.0", "3.2.0", "3.2.5", "3.3.0", "3.4.0-rc1", "4.0.0", "4.1.0-beta1"} {
		s.unpacked(defaultHost, release, release)
	}
	installed := regexp.MustCompile(`Installed acme/demo v(\S+)`)
	for _, text := range []string{
		"~> 3", "~> 3.2", "~> 3.2.0", "!= 3.3.0", "!= 4.0.0", "3", "= 3.2", "> 3, < 4", "<= 3.2", ">= 4.1.0-beta1",
		"4.1.0-beta1", "~> 3.4.0-rc1", ">= 3, 3.4.0-rc1", "< 3.4.0", "> 4",
	} {
		dir := t.TempDir()
		const root = "terraform {\nrequired_providers {\ndemo = {source = \"acme/demo\", version = %q}\n}\n}\n"
		check(t, os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, root, text), 0o600))
		cmd := exec.CommandContext(t.Context(), tofu, "init", "-no-color", "-plugin-dir="+s.Mirror)
		cmd.Dir = dir
		cmd.Env = []string{"HOME=" + dir}
		output, err := cmd.CombinedOutput()
		if match := installed.FindSubmatch(output); match != nil {
			s.install(want(text), Pin{}, string(match[1]))
		} else {
			t.Logf("OpenTofu finds nothing for %q: %v", text, err)
			s.refuse(want(text), Pin{}, "no release of provider acme/demo")
		}
	}
}
