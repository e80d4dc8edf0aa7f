package builtin

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

// The first argument of a process that is to be a provider.
const (
	role          = "__builtin-provider"
	terraformRole = "__terraform-provider"
)

// TerraformArguments returns the arguments that make our binary serve the provider that OpenTofu has built in.
func TerraformArguments() []string { return []string{terraformRole} }

// Arguments returns the arguments that make our binary serve the provider. Its working directory
// is the root. The protected paths, absolute or relative to the root, are kept from builtin_file.
func Arguments(protected []string) []string { return append([]string{role}, protected...) }

// Serve returns at once unless this process was started with either list of arguments. Then it serves and exits.
func Serve() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case role:
		run(ownProvider(os.Args[2:]), "pravo.dev/plangate/builtin")
	case terraformRole:
		run(terraformProvider(), addr.TerraformProvider)
	}
}

func ownProvider(protected []string) *serve.Provider {
	return &serve.Provider{
		Config: &schema.Block{Description: "The provider that is part of plangate. It has no configuration."},
		Resources: map[string]*serve.Resource{
			"builtin_file":  fileResource(confinement{root: ".", protected: protected}),
			"builtin_id":    idResource(),
			"builtin_value": valueResource(),
		},
		Capabilities: schema.Capabilities{GetSchemaOptional: true},
	}
}

func run(provider *serve.Provider, address string) {
	if err := provider.Serve(address); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// unchanged reads an object that exists only in the state.
func unchanged(_ *serve.Call, current serve.Object) (serve.Object, error) { return current, nil }

func randomHex(size int64) cty.Value {
	data := make([]byte, size)
	_, _ = rand.Read(data) // never fails
	return cty.StringVal(hex.EncodeToString(data))
}

func isSet(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }
