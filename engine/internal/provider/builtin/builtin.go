package builtin

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"os"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
)

// role is the first argument of a process that is to be the provider.
const role = "__builtin-provider"

// Arguments returns the arguments that make our binary serve the provider. Its working directory
// is the root. The protected paths, absolute or relative to the root, are kept from builtin_file.
func Arguments(protected []string) []string { return append([]string{role}, protected...) }

// Serve returns at once unless this process was started with Arguments. Then it serves and exits.
func Serve() {
	if len(os.Args) < 2 || os.Args[1] != role {
		return
	}
	provider := &serve.Provider{
		Config: &schema.Block{Description: "The provider that is part of plangate. It has no configuration."},
		Resources: map[string]*serve.Resource{
			"builtin_file":  fileResource(confinement{root: ".", protected: os.Args[2:]}),
			"builtin_id":    idResource(),
			"builtin_value": valueResource(),
		},
		Capabilities: schema.Capabilities{GetSchemaOptional: true},
	}
	if err := provider.Serve("pravo.dev/plangate/builtin"); err != nil {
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
