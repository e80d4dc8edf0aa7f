package install

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Builtin is the source of the provider that plangate serves itself.
const Builtin = "plangate/builtin"

// IsBuiltin reports whether our own binary serves a provider.
func IsBuiltin(source string) bool { return source == Builtin || source == addr.TerraformProvider }

const (
	defaultHost = "registry.opentofu.org"
	// otherDefaultHost is where Terraform's mirrors keep the providers that name no host.
	otherDefaultHost = "registry.terraform.io"

	platform = runtime.GOOS + "_" + runtime.GOARCH
)

var sourcePattern = regexp.MustCompile(`^(?:([a-z0-9][a-z0-9.-]*)/)?([A-Za-z0-9][\w-]*)/([A-Za-z0-9][\w.-]*)$`)

// address is a provider's source, taken apart.
type address struct{ host, namespace, name string }

func parseSource(source string) (address, error) {
	parts := sourcePattern.FindStringSubmatch(source)
	if parts == nil {
		return address{}, fmt.Errorf("%q is not a provider source, which has the form [HOST/]NAMESPACE/TYPE", source)
	}
	a := address{host: parts[1], namespace: strings.ToLower(parts[2]), name: strings.ToLower(parts[3])}
	if a.host == "" {
		a.host = defaultHost
	}
	return a, nil
}

func (a address) String() string {
	return strings.TrimPrefix(a.host+"/", defaultHost+"/") + a.namespace + "/" + a.name
}

// storeDir is where a release is unpacked.
func (a address) storeDir(home, version string) string {
	return filepath.Join(home, "providers", a.host, a.namespace, a.name, version, platform)
}

// DefaultHome returns the place of the store when none is set, or "" if the user has no cache directory.
func DefaultHome() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(cache, "plangate")
}
