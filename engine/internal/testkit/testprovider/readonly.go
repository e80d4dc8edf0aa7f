package main

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
	"github.com/plangate/plangate/engine/internal/testkit/testprovider/world"
)

func (p *provider) lookup() *serve.Data {
	return &serve.Data{
		Block: &schema.Block{Attributes: attributes{
			"name":   requiredString,
			"faults": faultList,
			"value":  computedString,
			"ids":    {Type: cty.List(cty.String), Computed: true},
		}},
		Read: p.readLookup,
	}
}

func (p *provider) readLookup(c *serve.Call, config cty.Value) (cty.Value, error) {
	if !config.IsWhollyKnown() {
		return cty.NilVal, errors.New("a data source was read with an unknown configuration")
	}
	name := text(config, "name")
	if err := p.operation(c, "data", name, config).begin(world.Entry{}); err != nil {
		return cty.NilVal, err
	}
	objects, err := p.world.Objects()
	found := values{"ids": cty.ListValEmpty(cty.String), "value": cty.StringVal("")}
	for _, object := range objects {
		if object.Name == name {
			found["ids"] = cty.ListVal(append(found["ids"].AsValueSlice(), cty.StringVal(object.ID)))
			found["value"] = stringOrNull(object.Value)
		}
	}
	return serve.With(config, found), err
}

// leaseState travels in a lease's private bytes. The ledger's renew and close entries hold Renewals as their value.
type leaseState struct {
	Name     string
	Faults   []string
	Every    time.Duration
	Renewals int
}

func (l leaseState) next() (private []byte, renewAt time.Time, err error) {
	if l.Every > 0 {
		renewAt = time.Now().Add(l.Every)
	}
	private, err = json.Marshal(l)
	return private, renewAt, err
}

func (p *provider) lease() *serve.Ephemeral {
	return &serve.Ephemeral{
		Block: &schema.Block{Attributes: attributes{
			"name": requiredString, "renew_ms": optionalNumber, "faults": faultList, "token": computedSecret,
		}},
		Open: p.openLease,
		Renew: func(c *serve.Call, private []byte) ([]byte, time.Time, error) {
			state, err := p.continueLease(c, "renew", private)
			if err != nil {
				return nil, time.Time{}, err
			}
			state.Renewals++
			return state.next()
		},
		Close: func(c *serve.Call, private []byte) error {
			_, err := p.continueLease(c, "close", private)
			return err
		},
	}
}

func (p *provider) openLease(c *serve.Call, config cty.Value) (serve.Object, time.Time, error) {
	if !config.IsWhollyKnown() {
		return serve.Object{}, time.Time{}, errors.New("an ephemeral resource was opened with an unknown configuration")
	}
	op, token := p.operation(c, "open", text(config, "name"), config), "lease-"+randomDigits()
	if err := op.begin(world.Entry{Value: token}); err != nil {
		return serve.Object{}, time.Time{}, err
	}
	state := leaseState{
		Name:   op.name,
		Faults: op.faults,
		Every:  time.Duration(number(config, "renew_ms")) * time.Millisecond,
	}
	private, renewAt, err := state.next()
	return serve.Object{
		Value:   serve.With(config, values{"token": cty.StringVal(token)}),
		Private: private,
	}, renewAt, err
}

func (p *provider) continueLease(c *serve.Call, name string, private []byte) (state leaseState, err error) {
	if err := json.Unmarshal(private, &state); err != nil {
		return state, err
	}
	op := p.operation(c, name, state.Name, cty.NilVal)
	op.faults = append(op.faults, state.Faults...)
	return state, op.begin(world.Entry{Value: strconv.Itoa(state.Renewals)})
}

func join() *serve.Function {
	return &serve.Function{
		Signature: &schema.Function{
			Parameters: []schema.Parameter{{Name: "separator", Type: cty.String}},
			Variadic:   &schema.Parameter{Name: "parts", Type: cty.String},
			Result:     cty.String,
		},
		Call: func(args []cty.Value) (cty.Value, error) {
			var texts []string
			for _, arg := range args {
				texts = append(texts, arg.AsString())
			}
			if texts[0] == "fail" {
				return cty.NilVal, errors.New("join failed on purpose")
			}
			return cty.StringVal(strings.Join(texts[1:], texts[0])), nil
		},
	}
}
