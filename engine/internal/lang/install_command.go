package lang

import (
	"regexp"
	"strings"
)

var plainSource = regexp.MustCompile(`^\w[\w./-]*$`)

// InstallCommand returns the command that installs providers which nothing on disk uses yet.
// A human will paste it, and an agent chose the sources, so one that a shell could misread is left to be filled in.
func InstallCommand(sources ...string) string {
	words := []string{"plangate", "init"}
	for _, source := range sources {
		if !plainSource.MatchString(source) {
			source = "NAMESPACE/TYPE"
		}
		words = append(words, "--provider", source)
	}
	return strings.Join(words, " ")
}
