package lang

import (
	"regexp"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

var plainSource = regexp.MustCompile(`^\w[\w./-]*$`)

// InstallCommand returns the command that installs providers which nothing on disk uses yet.
// A human will paste it, and an agent chose the sources, so one that a shell could misread is left to be filled in.
func InstallCommand(sources ...string) string {
	words := []string{"plangate", "init"}
	for _, source := range sources {
		if source == addr.TerraformProvider {
			continue // It is built in, and every init of an OpenTofu root brings it.
		}
		if !plainSource.MatchString(source) {
			source = "NAMESPACE/TYPE"
		}
		words = append(words, "--provider", source)
	}
	return strings.Join(words, " ")
}
