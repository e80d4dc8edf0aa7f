package addr

import "strings"

// TerraformProvider is the source of the provider that OpenTofu has built in. Our binary serves it.
const TerraformProvider = "terraform.io/builtin/terraform"

// defaultHosts are the registries that a provider's source need not name. They serve the same providers.
var defaultHosts = []string{"registry.opentofu.org/", "registry.terraform.io/"}

// ProviderKey returns the one spelling that all sources of a provider share:
// "registry.opentofu.org/HashiCorp/random" gives "hashicorp/random".
func ProviderKey(source string) string {
	source = strings.ToLower(source)
	for _, host := range defaultHosts {
		if rest, ok := strings.CutPrefix(source, host); ok {
			return rest
		}
	}
	return source
}

// SameProvider reports whether two sources name one provider.
func SameProvider(a, b string) bool { return a == b || ProviderKey(a) == ProviderKey(b) }
