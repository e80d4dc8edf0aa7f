package hclfiles

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

const (
	// GeneratedDir is where init keeps the providers' schemas. Version control ignores .terraform already.
	GeneratedDir = ".terraform/plangate"
	// LockPath is OpenTofu's lock file.
	LockPath = ".terraform.lock.hcl"
)

// IsRoot reports whether a directory is an OpenTofu root: it has .tf files, and no .cue file but the policies given.
//
// Once init has taken it for one, it stays so until a .cue file imports from pravo.dev. Otherwise a policy.cue that
// someone puts there would become the whole specification, and the next plan would destroy the estate.
func IsRoot(dir string, policies ...string) bool {
	_, err := os.Stat(filepath.Join(dir, filepath.FromSlash(GeneratedDir)))
	initialised := err == nil
	entries, _ := os.ReadDir(dir) // One that cannot be read is reported when it is read as a root.
	hasSource := false
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			continue
		}
		hasSource = hasSource || IsSource(entry.Name())
		if filepath.Ext(name) != ".cue" || isAmong(name, policies) {
			continue
		}
		if !initialised || importsFromPravo(name) {
			return false
		}
	}
	return hasSource || initialised
}

func isAmong(name string, others []string) bool {
	return slices.ContainsFunc(others, func(other string) bool { return realpath.Of(other) == realpath.Of(name) })
}

func importsFromPravo(name string) bool {
	text, _ := os.ReadFile(name)
	return bytes.Contains(text, []byte(`"pravo.dev/`))
}

// IsPrivate reports whether a path with slashes names a state, variable, lock or plan file, or lies in one of the
// directories of OpenTofu that hold such files. Case does not count, as on macOS and Windows.
//
//	terraform.tfstate.backup, envs/prod.tfvars, .terraform/terraform.tfstate    are private
//	.terraform/modules/vpc/policy.json, templates/tfvars.tftpl                  are not
func IsPrivate(name string) bool {
	parts := strings.Split(strings.ToLower(name), "/")
	for i, part := range parts {
		if part == ".terraform" && i+1 < len(parts) && parts[i+1] != "modules" {
			return true
		}
	}
	last := strings.TrimRight(parts[len(parts)-1], ". ") // Windows ignores these.
	last, _, _ = strings.Cut(last, ":")                  // And this names a stream of the same file there.
	if slices.Contains([]string{LockPath, "plangate.lock.json", ".terraformrc", ".tofurc"}, last) {
		return true
	}
	if slices.Contains([]string{".tftpl", ".tpl", ".tmpl"}, filepath.Ext(last)) {
		return false
	}
	extensions := strings.Split(strings.TrimRight(last, "~#"), ".")[1:]
	return slices.ContainsFunc(extensions, func(extension string) bool {
		return slices.Contains([]string{"tfstate", "tfvars", "tfplan", "tfbackend", "tfrc"}, extension)
	})
}
