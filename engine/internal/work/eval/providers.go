package eval

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
)

// Instance is a started provider.
type Instance struct {
	Provider
	// Known is false while its configuration waits for an apply. It may then plan, but not read.
	Known bool

	schema  *schema.Provider
	secrets secrets.Set
}

// Schema returns what the provider says about itself.
func (i *Instance) Schema() *schema.Provider { return i.schema }

// instanceKey names a provider node; or, without one, the provider with nothing set; or, if bare, unconfigured.
type instanceKey struct {
	source string
	node   addr.Addr
	bare   bool
}

// Setup is what a record remembers of its provider's configuration.
type Setup struct {
	// Hash covers the parts that are not secret, and is empty while one of those is unknown.
	Hash       string
	Configured bool
}

// Setup evaluates a provider node without starting it or opening what it reads.
func (r *Run) Setup(ctx context.Context, instance addr.Addr) (Setup, error) {
	config, err := r.Value(ctx, instance, Stored)
	if err != nil {
		return Setup{}, err
	}
	return r.setups.get(instance, func() (Setup, error) {
		launch, err := r.launch(r.Node(instance).Source)
		if err != nil {
			return Setup{}, err
		}
		block := launch.Schema.Config
		return Setup{
			Hash:       r.Hash(withoutSecrets(objchange.MarkSensitive(block, config))).Whole,
			Configured: !values.Plain(config).RawEquals(block.EmptyValue()),
		}, nil
	})
}

func (r *Run) start(ctx context.Context, key instanceKey) (*Instance, error) {
	return r.instances.get(key, func() (*Instance, error) {
		launch, err := r.launch(key.source)
		if err != nil {
			return nil, err
		}
		instance := &Instance{Known: true, schema: launch.Schema}
		config := cty.NilVal
		if !key.bare {
			if config, err = r.providerConfig(ctx, key, launch.Schema.Config); err != nil {
				return nil, err
			}
			instance.secrets = instance.secrets.With(objchange.MarkSensitive(launch.Schema.Config, config))
			config = values.Plain(config)
			instance.Known = config.IsWhollyKnown()
		}
		if instance.Provider, err = r.startProvider(ctx, launch, config); err != nil {
			if key.node == "" {
				return nil, err
			}
			return nil, failure(key.node, "setting up", instance.secrets.ScrubError(err))
		}
		for _, warning := range instance.Warnings() {
			r.warnings.Add(key.node, instance.secrets.Scrub(warning))
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.leases = append(r.leases, instance.Provider)
		return instance, nil
	})
}

func (r *Run) providerConfig(ctx context.Context, key instanceKey, block *schema.Block) (cty.Value, error) {
	if key.node == "" {
		return block.EmptyValue(), nil
	}
	return r.Value(ctx, key.node, Live)
}

// instanceOf returns the provider node that serves a record, or "" if the provider needs none.
func (r *Run) instanceOf(record *state.Record) (addr.Addr, error) {
	serves := func(node *lang.Node, kind lang.Kind) bool {
		return node != nil && node.Kind == kind && addr.SameProvider(node.Source, record.Provider)
	}
	if serves(r.Node(record.Instance), lang.Provider) {
		return record.Instance, nil
	}
	if node := r.Node(record.Addr); serves(node, lang.Resource) {
		return node.Instance, nil
	}
	if !record.ProviderConfigured {
		return "", nil
	}
	next := "Declare " + string(record.Instance) + " again, apply the deletion, and then remove it."
	return "", fault.New(fault.InvalidSpec, next,
		"%s was made through the provider %s, whose configuration is needed to delete it and is no longer declared",
		record.Addr, record.Instance,
	).With(fault.Details{Addr: string(record.Addr)})
}

// Resource starts the provider of a resource, data source or ephemeral.
func (r *Run) Resource(ctx context.Context, node *lang.Node) (*Resource, error) {
	key := instanceKey{source: node.Source, node: node.Instance}
	return r.resource(ctx, node.Addr, key, schema.Kind(node.Kind), node.Type)
}

// Recorded starts the provider of a record, whose declaration may have gone.
func (r *Run) Recorded(ctx context.Context, record *state.Record) (*Resource, error) {
	instance, err := r.instanceOf(record)
	if err != nil {
		return nil, err
	}
	key := instanceKey{source: record.Provider, node: instance}
	if instance != "" {
		key.source = r.Node(instance).Source // The source may spell it otherwise by now.
	}
	resource, err := r.resource(ctx, record.Addr, key, schema.Resource, record.Type)
	if err != nil || resource.Provider.Known {
		return resource, err
	}
	return nil, fault.New(fault.ProviderError, "Apply that first, with only, and then try again.",
		"provider %s is set up from %s, which the state does not hold", instance, addr.Join(r.unrecorded(instance)),
	).With(fault.Details{Addr: string(record.Addr)})
}

// unrecorded lists the resources and data sources that the node at a reads and the state lacks.
func (r *Run) unrecorded(a addr.Addr) []addr.Addr {
	var missing []addr.Addr
	for _, read := range r.Node(a).Reads {
		if node := r.Node(read); node.Kind != lang.Resource && node.Kind != lang.Data {
			missing = append(missing, r.unrecorded(read)...)
		} else if !Holds(r.record(read), node) {
			missing = append(missing, read)
		}
	}
	return addr.Sorted(missing)
}

func (r *Run) resource(
	ctx context.Context, a addr.Addr, key instanceKey, kind schema.Kind, name string,
) (*Resource, error) {
	t, err := r.Schema(key.source, kind, name)
	if err != nil {
		return nil, failure(a, "finding its type", err)
	}
	instance, err := r.start(ctx, key)
	if err != nil {
		return nil, failure(a, "starting its provider", err)
	}
	return &Resource{Addr: a, Type: name, Schema: t, Provider: instance, kind: kind, run: r, instance: key.node}, nil
}
