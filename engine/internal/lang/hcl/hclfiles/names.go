package hclfiles

import (
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// IsSource reports whether OpenTofu reads a file of that name as configuration. It leaves out editors' hidden files.
func IsSource(name string) bool {
	name = strings.TrimSuffix(path.Base(name), ".json")
	return !strings.HasPrefix(name, ".") && (strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tofu"))
}

// IsJSON reports whether a source or variable file is written in JSON.
func IsJSON(name string) bool { return strings.HasSuffix(name, ".json") }

// isAutoVariables reports whether a file in the root sets variables without being named by -var-file.
func isAutoVariables(name string) bool {
	name = strings.TrimSuffix(name, ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

// ModuleFiles returns the source files of one directory, sorted. main.tofu takes the place of main.tf.
func ModuleFiles(src *snapshot.Snapshot, dir string) []snapshot.File {
	var files []snapshot.File
	for _, file := range filesIn(src, dir) {
		if IsSource(file.Path) && !isShadowed(src, file.Path) {
			files = append(files, file)
		}
	}
	return files
}

func filesIn(src *snapshot.Snapshot, dir string) []snapshot.File {
	prefix := strings.TrimPrefix(path.Clean(dir)+"/", "./")
	first, _ := slices.BinarySearchFunc(src.Files, prefix, func(file snapshot.File, prefix string) int {
		return strings.Compare(file.Path, prefix)
	})
	var files []snapshot.File
	for _, file := range src.Files[first:] {
		name, beneath := strings.CutPrefix(file.Path, prefix)
		if !beneath {
			break
		}
		if !strings.Contains(name, "/") {
			files = append(files, file)
		}
	}
	return files
}

func isShadowed(src *snapshot.Snapshot, name string) bool {
	for _, suffix := range []string{"", ".json"} {
		if stem, ok := strings.CutSuffix(name, ".tf"+suffix); ok {
			_, shadowed := src.File(stem + ".tofu" + suffix)
			return shadowed
		}
	}
	return false
}

// ProviderSource spells a provider's source as the lock file does: "hashicorp/aws" for "aws",
// "HashiCorp/aws" and "registry.terraform.io/hashicorp/aws".
func ProviderSource(written string) string {
	if !strings.Contains(written, "/") {
		written = "hashicorp/" + written
	}
	return addr.ProviderKey(written)
}
