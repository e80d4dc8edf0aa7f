package cli

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine"
)

// commonPrefixes begin the names of the variables that bear on any provider, or on the root.
var commonPrefixes = []string{"TF_VAR_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_"}

// otherPrefixes holds those that a provider reads, beside the ones that begin with its own name.
var otherPrefixes = map[string][]string{
	"awscc":       {"AWS_"},
	"azapi":       {"ARM_", "AZURE_"},
	"azuread":     {"ARM_", "AZURE_"},
	"azurerm":     {"ARM_", "AZURE_"},
	"datadog":     {"DD_"},
	"google":      {"CLOUDSDK_", "GCLOUD_"},
	"google-beta": {"GOOGLE_", "CLOUDSDK_", "GCLOUD_"},
	"helm":        {"KUBE"},
	"kubectl":     {"KUBE"},
	"kubernetes":  {"KUBE"},
	"openstack":   {"OS_"},
	"postgresql":  {"PG"},
}

// alwaysNamed are the providers that a root is likely to gain after its client has been set up.
var alwaysNamed = []string{"aws", "azurerm", "google", "kubernetes", "vault"}

// providerVariables names the variables of this environment that the root's providers are likely to read.
// The providers of a daemon have the daemon's environment.
func (a *app) providerVariables(ctx context.Context) []string {
	if a.connect != "" {
		return nil
	}
	prefixes := slices.Clone(commonPrefixes)
	for _, name := range slices.Concat(alwaysNamed, a.installedProviders(ctx)) {
		prefixes = append(prefixes, strings.ToUpper(name)+"_")
		prefixes = append(prefixes, otherPrefixes[name]...)
	}
	var names []string
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		begins := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }
		if slices.ContainsFunc(prefixes, begins) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// installedProviders returns the providers' short names. A root that is not set up yet has none.
func (a *app) installedProviders(ctx context.Context) (names []string) {
	opened, err := engine.Open(a.engineOptions())
	if err != nil {
		return nil
	}
	defer func() { _ = opened.Close(ctx) }() // It has only read.
	found, err := opened.Schema(ctx, a.caller(), engine.SchemaRequest{})
	if err != nil {
		return nil
	}
	for _, provider := range found.Providers {
		names = append(names, path.Base(provider.Source))
	}
	return names
}
