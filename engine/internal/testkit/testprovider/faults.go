package main

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/provider/serve"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

// operation is one call about a named object, with the faults that are set for it.
type operation struct {
	*provider
	call     *serve.Call
	op, name string
	object   cty.Value
	faults   []string
}

func (p *provider) operation(c *serve.Call, op, name string, object cty.Value) operation {
	o := operation{provider: p, call: c, op: op, name: name, object: object}
	if p.world != "" {
		o.faults = p.world.Faults(name)
	}
	if list, ok := attribute(object, "faults"); ok && list.IsWhollyKnown() {
		for _, fault := range list.AsValueSlice() {
			o.faults = append(o.faults, fault.AsString())
		}
	}
	c.Legacy = o.has("legacy")
	return o
}

func (o operation) has(fault string) bool { return slices.Contains(o.faults, fault) }

// suffers reports whether this operation has a fault of that kind.
func (o operation) suffers(kind string) bool { return o.has(o.op + ":" + kind) }

// begin acts out the faults that come before the work, then writes the ledger.
func (o operation) begin(entry world.Entry) error {
	if err := o.misbehave(); err != nil {
		return err
	}
	entry.Op, entry.Name = o.op, o.name
	return o.record(entry)
}

func (o operation) misbehave() error {
	if o.suffers("wait") {
		if err := o.record(world.Entry{Op: "wait", Name: o.name, Value: o.op}); err != nil {
			return err
		}
		if err := o.world.AwaitGate(o.call, o.name); err != nil {
			return err
		}
	}
	if o.suffers("warn") {
		o.call.Warn(fmt.Errorf("a warning from %s of %s", o.op, o.name))
	}
	o.crashIf("crash")
	switch {
	case o.suffers("error"):
		return fmt.Errorf("%s of %s failed on purpose", o.op, o.name)
	case o.suffers("echo"):
		return fmt.Errorf("%s of %s refused value %q, secret %q, password %q and token %q", o.op, o.name,
			text(o.object, "value"), text(o.object, "secret"), text(o.object, "password"), o.token)
	}
	return nil
}

func (o operation) crashIf(kind string) {
	if o.suffers(kind) {
		panic(fmt.Sprintf("%s of %s crashed on purpose", o.op, o.name))
	}
}

func (o operation) partialFailure() error {
	return fmt.Errorf("%s of %s failed halfway on purpose", o.op, o.name)
}
