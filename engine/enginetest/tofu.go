package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// TofuEnv returns the variables with which OpenTofu and Terraform find the providers of PluginDir under
// their default registries, and call nobody.
func TofuEnv(t testing.TB) []string {
	t.Helper()
	dir := t.TempDir()
	mirror := filepath.Join(dir, "mirror")
	programs, _ := filepath.Glob(filepath.Join(PluginDir(t), "*", "*", "*", "*", "*", "terraform-provider-*"))
	for _, program := range programs {
		// The path is HOST/NAMESPACE/NAME/VERSION/PLATFORM/PROGRAM. No link to a directory would be followed.
		hostDir := filepath.Join(program, "..", "..", "..", "..", "..")
		for _, host := range []string{"registry.opentofu.org", "registry.terraform.io"} {
			link := filepath.Join(mirror, host, program[len(hostDir):])
			if err := os.MkdirAll(filepath.Dir(link), 0o700); err != nil {
				t.Fatal(err)
			}
			if err := os.Symlink(program, link); err != nil {
				t.Fatal(err)
			}
		}
	}
	settings := filepath.Join(dir, "settings.tfrc")
	text := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	if err := os.WriteFile(settings, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{
		"TF_CLI_CONFIG_FILE=" + settings, "CHECKPOINT_DISABLE=1",
		"TF_INPUT=0", "TF_CLI_ARGS=-no-color", "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off",
	}
}
