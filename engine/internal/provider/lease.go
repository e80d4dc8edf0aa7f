package provider

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

const (
	stopTimeout = 5 * time.Second
	nextInit    = `Run "plangate init", then plan again.`
)

// Lease is the use of one provider until Release. It cannot change an object.
// Its methods may be called concurrently.
type Lease struct {
	pool      *Pool
	launch    Launch
	key       instanceKey
	config    *wire.DynamicValue
	exclusive bool

	instance atomic.Pointer[instance]
	// kept is set once the process must serve to the end of the lease.
	kept    atomic.Bool
	stopped atomic.Bool
	release sync.Once
}

// ApplyLease is a lease that can also change objects. It has its process to itself.
type ApplyLease struct{ *Lease }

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
	l.release.Do(func() { l.pool.release(l.instance.Load(), !l.stopped.Load()) })
}

// Stop asks the provider to end its running operations early; they still answer.
// That reaches every call in the process, so Stop does nothing unless the lease is exclusive.
func (l *Lease) Stop() {
	if !l.exclusive || l.stopped.Swap(true) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	// A provider that cannot stop early finishes its operations, which is as safe.
	_ = l.conn().invoke(ctx, call{method: stopProvider}, &wire.StopProvider_Request{}, &wire.StopProvider_Response{})
}

// Warnings returns what the provider warned of when it was configured.
func (l *Lease) Warnings() []string { return l.instance.Load().warnings }

func (l *Lease) conn() conn { return l.instance.Load().conn }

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
	l.count()
	return exchange(ctx, l.conn(), c.call, request, response)
}

func (l *Lease) count() {
	l.pool.calls.Add(1)
	l.instance.Load().calls.Add(1)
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
	const next = "Correct the function's arguments, then plan again."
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
	l.count()
	var response wire.CallFunction_Response
	if err := l.conn().invoke(ctx, c.call, request, &response); err != nil {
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
