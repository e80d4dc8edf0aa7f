package provider

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

const nextInit = `Run "plangate init", then try again.`

// Lease is the use of one provider until Release. It cannot change an object.
// Its methods may be called concurrently. It moves to a new process when its own is too old, has failed or has died.
type Lease struct {
	pool     *Pool
	launch   Launch
	key      instanceKey
	config   *wire.DynamicValue
	applying bool
	warnings []string

	release sync.Once
	// renewing makes calls wait for the one that starts a new process. It is taken before the pool's mu.
	renewing sync.Mutex

	// The rest is guarded by the pool's mu.

	instance *instance
	// suspect is set when a call of this lease has failed in instance.
	suspect bool
	// renewedInVain is set from a renewal after an error, until the new process has done better.
	renewedInVain bool
	// renewalErr is why no new process could be had. The lease then asks for no other.
	renewalErr error
	stopped    bool
	// writes counts the running writes, and writer is the instance that the last of them went to.
	writes int
	writer *instance
}

// Object is a value together with what the provider keeps beside it.
type Object struct {
	Value    cty.Value
	Private  []byte
	Identity json.RawMessage
	// Warnings came with the answer that held the object.
	Warnings []string
}

// Release hands the provider back to the pool. Further calls of it do nothing.
func (l *Lease) Release() {
	l.release.Do(func() {
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.pool.drop(l.instance)
	})
}

// Warnings returns what the provider warned of when it was configured.
func (l *Lease) Warnings() []string { return l.warnings }

// codec returns the codec for a call about a type. It has failed already if there is no such type.
func (l *Lease) codec(m *method, kind schema.Kind, typ string) *codec {
	c := &codec{call: call{m, typ}, source: l.launch.Source, schema: l.launch.Schema.Type(kind, typ)}
	if c.schema == nil {
		c.err = failure(`Use a version of the provider that has this type, then run "plangate init".`,
			"provider %s %s has no %s type %s", l.launch.Source, l.launch.Version, kind, typ)
	}
	return c
}

// exchange sends a request that was built with c, unless building it failed.
func (l *Lease) exchange(ctx context.Context, c *codec, request proto.Message, response diagnosed) ([]string, error) {
	if c.err != nil {
		return nil, c.err
	}
	var warnings []string
	err := l.attempt(ctx, c.method, func(in *instance) (err error) {
		proto.Reset(response)
		warnings, err = exchange(ctx, in.conn, c.call, request, response)
		return err
	})
	return warnings, err
}

// meta returns the provider_meta argument, which only Terraform's modules can set.
func (l *Lease) meta() *wire.DynamicValue {
	if l.launch.Schema.Meta == nil {
		return nil
	}
	return null
}

// Validate has the provider check a configuration, which may hold unknown values.
func (l *Lease) Validate(
	ctx context.Context, kind schema.Kind, typ string, config cty.Value,
) (warnings []string, err error) {
	switch kind {
	case schema.Data:
		c := l.codec(validateData, kind, typ)
		request := &wire.ValidateDataResourceConfig_Request{TypeName: typ, Config: c.encode(config)}
		return l.exchange(ctx, c, request, &wire.ValidateDataResourceConfig_Response{})
	case schema.Ephemeral:
		c := l.codec(validateEphemeral, kind, typ)
		request := &wire.ValidateEphemeralResourceConfig_Request{TypeName: typ, Config: c.encode(config)}
		return l.exchange(ctx, c, request, &wire.ValidateEphemeralResourceConfig_Response{})
	default:
		c := l.codec(validateResource, kind, typ)
		request := &wire.ValidateResourceConfig_Request{
			TypeName:           typ,
			Config:             c.encode(config),
			ClientCapabilities: capabilities,
		}
		return l.exchange(ctx, c, request, &wire.ValidateResourceConfig_Response{})
	}
}

// ReadData reads a data source.
func (l *Lease) ReadData(ctx context.Context, typ string, config cty.Value) (Object, error) {
	c := l.codec(readData, schema.Data, typ)
	var response wire.ReadDataSource_Response
	warnings, err := l.exchange(ctx, c, &wire.ReadDataSource_Request{
		TypeName: typ, Config: c.encode(config), ProviderMeta: l.meta(), ClientCapabilities: capabilities,
	}, &response)
	if err != nil {
		return Object{Warnings: warnings}, err
	}
	object := Object{Value: c.present(c.known(c.decode(response.GetState()))), Warnings: warnings}
	return object, c.err
}

// Call calls a provider function on known arguments.
func (l *Lease) Call(ctx context.Context, name string, args []cty.Value) (cty.Value, error) {
	const next = "Correct the function's arguments, then try again."
	function := l.launch.Schema.Functions[name]
	if function == nil {
		return cty.NilVal, failure(nextInit, "provider %s has no function %s", l.launch.Source, name)
	}
	if want := len(function.Parameters); len(args) < want || len(args) > want && function.Variadic == nil {
		return cty.NilVal, failure(next, "function %s has %d parameters and was given %d arguments", name, want,
			len(args))
	}
	c := &codec{call: call{callFunction, name}, source: l.launch.Source}
	request := &wire.CallFunction_Request{Name: name}
	for i, arg := range args {
		p := parameter(function, i)
		if arg.IsNull() && !p.AllowNull {
			return cty.NilVal, failure(next, "function %s: argument %s must not be null", name, p.Name)
		}
		request.Arguments = append(request.Arguments, c.encodeAs(arg, p.Type))
	}
	if c.err != nil {
		return cty.NilVal, c.err
	}
	var response wire.CallFunction_Response
	invoke := func(in *instance) error { return in.conn.invoke(ctx, c.call, request, &response) }
	if err := l.attempt(ctx, callFunction, invoke); err != nil {
		return cty.NilVal, err
	}
	if problem := response.GetError(); problem != nil {
		if at := int(problem.GetFunctionArgument()); problem.FunctionArgument != nil && at >= 0 && at < len(args) {
			return cty.NilVal, failure(next, "function %s: argument %s: %s", name, parameter(function, at).Name,
				problem.GetText())
		}
		return cty.NilVal, failure(next, "function %s: %s", name, problem.GetText())
	}
	result := c.known(c.decodeAs(response.GetResult(), function.Result))
	return result, c.err
}

func parameter(function *schema.Function, i int) schema.Parameter {
	if i < len(function.Parameters) {
		return function.Parameters[i]
	}
	return *function.Variadic
}
