package lang

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// The keys of Input.System in an OpenTofu root. A plan stores them, so that its apply sees the same.
const (
	SystemRoot      = "root"      // for path.cwd and abspath
	SystemHome      = "home"      // for pathexpand
	SystemWorkspace = "workspace" // for terraform.workspace
)

// Surroundings returns the Input.System that every evaluation of the root needs. A CUE root needs none.
func (r *Root) Surroundings() map[string]string {
	if r.Dialect() != OpenTofu {
		return nil
	}
	home, _ := os.UserHomeDir() // Without one, pathexpand fails.
	// tofu workspace select writes this file, and most roots have none.
	selected, _ := os.ReadFile(filepath.Join(r.dir, ".terraform", "environment"))
	return map[string]string{
		SystemRoot:      filepath.ToSlash(r.dir),
		SystemHome:      home,
		SystemWorkspace: cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default"),
	}
}

// HasSystemTags reports whether an Input.System holds more than a root's surroundings.
func HasSystemTags(system map[string]string) bool { return len(system) > 0 && system[SystemRoot] == "" }
