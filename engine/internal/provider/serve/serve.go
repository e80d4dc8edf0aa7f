package serve

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// Provider is a provider's types and their behaviour.
// An error that is a cty.PathError is reported against that attribute.
type Provider struct {
	Config     *schema.Block
	Configure  func(c *Call, config cty.Value) error // optional
	Resources  map[string]*Resource
	Data       map[string]*Data
	Ephemerals map[string]*Ephemeral
	Functions  map[string]*Function
	// Capabilities are advertised as given.
	Capabilities schema.Capabilities
}

// Object is a resource's value and what is kept beside it. A zero Value is null; a zero Identity is none.
type Object struct {
	Value    cty.Value
	Private  []byte
	Identity cty.Value
}

// Change is what a plan or an apply is asked about. Prior is null for a create, and Next for a destroy.
type Change struct {
	Prior cty.Value
	// Next is the proposed value with the prior private bytes and identity, or the planned object.
	Next   Object
	Config cty.Value
}

// Resource is a managed resource type.
type Resource struct {
	Schema *schema.Type
	Read   func(c *Call, current Object) (Object, error)
	Plan   func(c *Call, change Change) (Object, error)
	// Apply may return a partial object together with its error.
	Apply func(c *Call, change Change) (Object, error)

	// The rest are optional.
	Validate func(c *Call, config cty.Value) error
	Import   func(c *Call, id string) (Object, error)
	// ImportIdentity is Import for an object that is named by its identity.
	ImportIdentity func(c *Call, identity cty.Value) (Object, error)
	// Move takes over the stored JSON of an object of another type.
	Move func(fromType string, stored []byte) (Object, error)
	// Upgrade and UpgradeIdentity rewrite the JSON of an older version.
	Upgrade, UpgradeIdentity func(c *Call, version int64, stored []byte) ([]byte, error)
}

// Data is a data source type.
type Data struct {
	Block *schema.Block
	Read  func(c *Call, config cty.Value) (cty.Value, error)
}

// Ephemeral is an ephemeral resource type. A zero renewAt asks for no renewal.
type Ephemeral struct {
	Block *schema.Block
	Open  func(c *Call, config cty.Value) (opened Object, renewAt time.Time, err error)
	Renew func(c *Call, private []byte) (next []byte, renewAt time.Time, err error)
	Close func(c *Call, private []byte) error
}

// Function is a provider function.
type Function struct {
	Signature *schema.Function
	Call      func(args []cty.Value) (cty.Value, error)
}

// Call is one request. It is cancelled when the client stops the provider.
type Call struct {
	context.Context
	// RequiresReplace lists the attributes whose change a plan cannot make in place.
	RequiresReplace []string
	// Legacy claims the leniency that the old SDK is given.
	Legacy bool

	diagnostics []*tfprotov6.Diagnostic
	failed      bool
}

// Serve answers the client that started this process, until it is told to shut down.
func (p *Provider) Serve(address string) error {
	return tf6server.Serve(address, func() tfprotov6.ProviderServer { return server{p} })
}

// Warn adds a warning to the answer.
func (c *Call) Warn(warning error) { c.report(tfprotov6.DiagnosticSeverityWarning, warning) }

// check adds an error to the answer, if there is one.
func (c *Call) check(err error) {
	if err != nil {
		c.failed = true
		c.report(tfprotov6.DiagnosticSeverityError, err)
	}
}

func (c *Call) report(severity tfprotov6.DiagnosticSeverity, err error) {
	diagnostic := &tfprotov6.Diagnostic{Severity: severity, Summary: err.Error()}
	if at, ok := errors.AsType[cty.PathError](err); ok && len(at.Path) > 0 {
		if step, ok := at.Path[0].(cty.GetAttrStep); ok {
			diagnostic.Attribute = tftypes.NewAttributePath().WithAttributeName(step.Name)
		}
	}
	c.diagnostics = append(c.diagnostics, diagnostic)
}

// With returns an object with some of its attributes replaced.
func With(object cty.Value, attributes map[string]cty.Value) cty.Value {
	all := object.AsValueMap()
	for name, value := range attributes {
		all[name] = value
	}
	return cty.ObjectVal(all)
}
