package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"log"
	"os"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

type (
	attributes = map[string]*schema.Attribute
	values     = map[string]cty.Value
)

var (
	unknownString = cty.UnknownVal(cty.String)

	requiredString = &schema.Attribute{Type: cty.String, Required: true}
	optionalString = &schema.Attribute{Type: cty.String, Optional: true}
	optionalNumber = &schema.Attribute{Type: cty.Number, Optional: true}
	computedString = &schema.Attribute{Type: cty.String, Computed: true}
	defaultsNumber = &schema.Attribute{Type: cty.Number, Optional: true, Computed: true}
	optionalSecret = &schema.Attribute{Type: cty.String, Optional: true, Sensitive: true}
	computedSecret = &schema.Attribute{Type: cty.String, Computed: true, Sensitive: true}
	writeOnly      = &schema.Attribute{Type: cty.String, Optional: true, WriteOnly: true}
	faultList      = &schema.Attribute{Type: cty.List(cty.String), Optional: true}
)

// provider holds the configuration, which is set before any call that uses it.
type provider struct {
	world        world.World
	label, token string
}

func main() {
	p := &provider{}
	label := optionalString
	if os.Getenv("TESTPROVIDER_LABEL_REQUIRED") != "" {
		label = requiredString
	}
	served := &serve.Provider{
		Config: &schema.Block{Attributes: attributes{
			"dir": optionalString, "label": label, "token": optionalSecret, "faults": faultList,
		}},
		Configure: p.configure,
		Resources: map[string]*serve.Resource{
			"test_thing":     p.thing(),
			"test_nested":    nested(),
			"test_versioned": p.versioned(os.Getenv("TESTPROVIDER_SCHEMA")),
		},
		Data:         map[string]*serve.Data{"test_lookup": p.lookup()},
		Ephemerals:   map[string]*serve.Ephemeral{"test_lease": p.lease()},
		Functions:    map[string]*serve.Function{"join": join()},
		Capabilities: schema.Capabilities{PlanDestroy: true},
	}
	if err := served.Serve("example.test/plangate/test"); err != nil {
		log.Fatal(err)
	}
}

func (p *provider) configure(c *serve.Call, config cty.Value) error {
	if !config.GetAttr("dir").IsKnown() {
		return cty.GetAttrPath("dir").NewErrorf("must be known")
	}
	p.world = world.World(cmp.Or(text(config, "dir"), ".testprovider"))
	p.label, p.token = text(config, "label"), text(config, "token")
	op := p.operation(c, "configure", "provider", config)
	return op.begin(world.Entry{Value: p.token})
}

func (p *provider) record(entry world.Entry) error {
	if p.world == "" {
		return errors.New("the provider was not configured")
	}
	entry.Label, entry.PID = p.label, os.Getpid()
	return p.world.Append(entry)
}

// attribute returns an attribute that an object has, knows and sets.
func attribute(object cty.Value, name string) (cty.Value, bool) {
	if object == cty.NilVal || object.IsNull() || !object.Type().HasAttribute(name) {
		return cty.NilVal, false
	}
	v := object.GetAttr(name)
	return v, v.IsKnown() && !v.IsNull()
}

func optionalText(object cty.Value, name string) *string {
	if v, ok := attribute(object, name); ok {
		return new(v.AsString())
	}
	return nil
}

func text(object cty.Value, name string) string { return *cmp.Or(optionalText(object, name), new("")) }

func number(object cty.Value, name string) (n int64) {
	if v, ok := attribute(object, name); ok {
		n, _ = v.AsBigFloat().Int64()
	}
	return n
}

func stringOrNull(s *string) cty.Value {
	if s == nil {
		return cty.NullVal(cty.String)
	}
	return cty.StringVal(*s)
}

func randomDigits() string { return strings.ToLower(rand.Text()[:10]) }
