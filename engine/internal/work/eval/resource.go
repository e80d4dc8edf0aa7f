package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/provider"
	"github.com/plangate/plangate/engine/internal/provider/objchange"
	"github.com/plangate/plangate/engine/internal/state"
)

// Resource makes a provider's calls for one node. Values go in and come out marked,
// answers are checked, and messages are scrubbed of the secrets that the provider was given.
type Resource struct {
	Addr     addr.Addr
	Type     string
	Schema   *schema.Type
	Provider *Instance

	kind schema.Kind
	run  *Run
	// instance is the provider node, or "" for a provider that is started without one.
	instance addr.Addr
}

// Object is a marked value with the provider's own data about it.
type Object struct {
	Value    cty.Value
	Private  []byte
	Identity json.RawMessage
}

// Planned is what a provider proposes.
type Planned struct {
	Object
	RequiresReplace []string
}

// Wire returns the object as a provider takes it.
func (o Object) Wire() provider.Object {
	return provider.Object{Value: values.Plain(o.Value), Private: o.Private, Identity: o.Identity}
}

// Absent returns the object that stands for none.
func (r *Resource) Absent() Object { return Object{Value: cty.NullVal(r.Schema.Block.ImpliedType())} }

func (r *Resource) secretsOf(objects ...cty.Value) secrets.Set {
	hidden := r.Provider.secrets
	for _, v := range objects {
		hidden = hidden.With(markWriteOnly(r.Schema.Block, objchange.MarkSensitive(r.Schema.Block, v)))
	}
	return hidden
}

// markWriteOnly marks the write-only values, which are secrets even as literals.
func markWriteOnly(block *schema.Block, v cty.Value) cty.Value {
	if _, writeOnly := block.Secrets(); !writeOnly {
		return v
	}
	return markMissing(v, objchange.NullWriteOnly(block, v))
}

func markMissing(v, storable cty.Value) cty.Value {
	switch {
	case v.IsMarked() || v.IsNull() || !v.IsKnown() || v.RawEquals(storable):
		return v
	case storable.IsNull() || v.Type().IsSetType():
		return v.Mark(values.Sensitive)
	}
	others := map[string]cty.Value{}
	values.MapElements(storable, func(key string, element cty.Value) cty.Value {
		others[key] = element
		return element
	})
	return values.MapElements(v, func(key string, element cty.Value) cty.Value {
		return markMissing(element, others[key])
	})
}

func (r *Resource) warn(hidden secrets.Set, warnings []string) {
	for _, warning := range warnings {
		r.run.warnings.Add(r.Addr, hidden.Scrub(warning))
	}
}

// Report passes on a call's warnings and returns its error, free of the secrets in the objects.
func (r *Resource) Report(doing string, warnings []string, err error, objects ...cty.Value) error {
	if err == nil && len(warnings) == 0 {
		return nil
	}
	hidden := r.secretsOf(objects...).And(r.run.knownSecretsInMessages(warnings, err).Except(objects...))
	r.warn(hidden, warnings)
	return failure(r.Addr, doing, hidden.ScrubError(err))
}

// Check turns the ways in which an answer breaks the contract into an error. The legacy
// type system cannot keep the contract, so its breaches are only logged.
func (r *Resource) Check(doing, answer string, problems []objchange.Problem, legacy bool, objects ...cty.Value) error {
	if len(problems) == 0 || legacy && !r.run.logger.Enabled(context.Background(), slog.LevelDebug) {
		return nil
	}
	lines := make([]string, len(problems))
	for i, problem := range problems {
		lines[i] = strings.TrimPrefix(objchange.PathString(problem.Path)+": "+problem.Message, ": ")
	}
	message := fmt.Sprintf("the provider produced %s: %s", answer, strings.Join(lines, "; "))
	if legacy {
		r.run.logger.Debug("tolerated, since the provider uses the legacy type system",
			"addr", r.Addr, "problem", r.secretsOf(objects...).Scrub(message))
		return nil
	}
	const next = "Plan again. If it recurs, it is a bug to report to the provider's authors."
	return r.Report(doing, nil, fault.New(fault.ProviderError, next, "%s", message), objects...)
}

// Accept makes an answer fit to keep. It is secret where given was, where the schema says
// so, and where it echoes a secret of given or of the others.
func (r *Resource) Accept(answer provider.Object, given cty.Value, others ...cty.Value) Object {
	block := r.Schema.Block
	object := Object{Value: answer.Value, Private: answer.Private, Identity: answer.Identity}
	if answer.Value == cty.NilVal || answer.Value.IsNull() || !answer.Value.IsKnown() {
		object.Value = r.Absent().Value
		return object
	}
	_, paths := values.Split(objchange.NullWriteOnly(block, given))
	v := objchange.NullWriteOnly(block, objchange.Normalize(block, answer.Value))
	v = objchange.MarkSensitive(block, values.MarkSensitive(v, paths))
	// With name: "/production/stage", the secret value "production" does not make the ARN secret.
	hidden := r.secretsOf(append(others, given)...).With(v)
	if len(hidden) > 0 {
		hidden = hidden.Except(markWriteOnly(block, objchange.MarkSensitive(block, given)))
	}
	if len(hidden) > 0 {
		v = values.MapElements(v, func(name string, attribute cty.Value) cty.Value {
			if !given.IsNull() && attribute.RawEquals(given.GetAttr(name)) {
				return attribute
			}
			return hidden.MarkEchoes(attribute)
		})
	}
	object.Value = v
	return object
}

// Store returns an object as the state keeps it.
func (r *Resource) Store(object Object) (*state.Object, error) { return Store(r.Schema, object) }

// Store returns an object of type t as the state keeps it.
func Store(t *schema.Type, object Object) (*state.Object, error) {
	plain, sensitive := values.Split(object.Value)
	attributes, err := ctyjson.Marshal(plain, t.Block.ImpliedType())
	if err != nil {
		return nil, fault.New(fault.ProviderError, "Report this to the provider's authors.",
			"the provider gave a value that cannot be stored: %v", err)
	}
	stored := &state.Object{
		Attributes:    attributes,
		SchemaVersion: t.Version,
		Private:       object.Private,
		Identity:      object.Identity,
		Sensitive:     sensitive,
	}
	if t.Identity != nil && object.Identity != nil {
		stored.IdentityVersion = t.Identity.Version
	}
	return stored, nil
}
