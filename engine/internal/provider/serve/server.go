package serve

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
)

// server adapts a Provider to terraform-plugin-go.
type server struct{ *Provider }

func (s server) ValidateProviderConfig(
	ctx context.Context, in *tfprotov6.ValidateProviderConfigRequest,
) (*tfprotov6.ValidateProviderConfigResponse, error) {
	c := &Call{Context: ctx}
	c.decode(in.Config, s.Config.ImpliedType())
	return &tfprotov6.ValidateProviderConfigResponse{Diagnostics: c.diagnostics}, nil
}

func (s server) ConfigureProvider(
	ctx context.Context, in *tfprotov6.ConfigureProviderRequest,
) (*tfprotov6.ConfigureProviderResponse, error) {
	c := &Call{Context: ctx}
	if config := c.decode(in.Config, s.Config.ImpliedType()); !c.failed && s.Configure != nil {
		c.check(s.Configure(c, config))
	}
	return &tfprotov6.ConfigureProviderResponse{Diagnostics: c.diagnostics}, nil
}

// StopProvider has nothing to add: terraform-plugin-go cancels the running calls.
func (server) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	return &tfprotov6.StopProviderResponse{}, nil
}

func (s server) ValidateDataResourceConfig(
	ctx context.Context, in *tfprotov6.ValidateDataResourceConfigRequest,
) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	data := s.Data[in.TypeName]
	if data == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	c.decode(in.Config, data.Block.ImpliedType())
	return &tfprotov6.ValidateDataResourceConfigResponse{Diagnostics: c.diagnostics}, nil
}

func (s server) ReadDataSource(
	ctx context.Context, in *tfprotov6.ReadDataSourceRequest,
) (*tfprotov6.ReadDataSourceResponse, error) {
	data := s.Data[in.TypeName]
	if data == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.ReadDataSourceResponse{}
	t := data.Block.ImpliedType()
	if config := c.decode(in.Config, t); !c.failed {
		value, err := data.Read(c, config)
		c.check(err)
		out.State = c.encode(value, t)
	}
	out.Diagnostics = c.diagnostics
	return out, nil
}

func (s server) ValidateEphemeralResourceConfig(
	ctx context.Context, in *tfprotov6.ValidateEphemeralResourceConfigRequest,
) (*tfprotov6.ValidateEphemeralResourceConfigResponse, error) {
	ephemeral := s.Ephemerals[in.TypeName]
	if ephemeral == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	c.decode(in.Config, ephemeral.Block.ImpliedType())
	return &tfprotov6.ValidateEphemeralResourceConfigResponse{Diagnostics: c.diagnostics}, nil
}

func (s server) OpenEphemeralResource(
	ctx context.Context, in *tfprotov6.OpenEphemeralResourceRequest,
) (*tfprotov6.OpenEphemeralResourceResponse, error) {
	ephemeral := s.Ephemerals[in.TypeName]
	if ephemeral == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.OpenEphemeralResourceResponse{}
	t := ephemeral.Block.ImpliedType()
	if config := c.decode(in.Config, t); !c.failed {
		opened, renewAt, err := ephemeral.Open(c, config)
		c.check(err)
		out.Result = c.encode(opened.Value, t)
		out.Private = opened.Private
		out.RenewAt = renewAt
	}
	out.Diagnostics = c.diagnostics
	return out, nil
}

func (s server) RenewEphemeralResource(
	ctx context.Context, in *tfprotov6.RenewEphemeralResourceRequest,
) (*tfprotov6.RenewEphemeralResourceResponse, error) {
	ephemeral := s.Ephemerals[in.TypeName]
	if ephemeral == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	private, renewAt, err := ephemeral.Renew(c, in.Private)
	c.check(err)
	return &tfprotov6.RenewEphemeralResourceResponse{
		Private:     private,
		RenewAt:     renewAt,
		Diagnostics: c.diagnostics,
	}, nil
}

func (s server) CloseEphemeralResource(
	ctx context.Context, in *tfprotov6.CloseEphemeralResourceRequest,
) (*tfprotov6.CloseEphemeralResourceResponse, error) {
	ephemeral := s.Ephemerals[in.TypeName]
	if ephemeral == nil {
		return nil, unknownType(in.TypeName)
	}
	c := &Call{Context: ctx}
	c.check(ephemeral.Close(c, in.Private))
	return &tfprotov6.CloseEphemeralResourceResponse{Diagnostics: c.diagnostics}, nil
}

func (s server) CallFunction(
	ctx context.Context, in *tfprotov6.CallFunctionRequest,
) (*tfprotov6.CallFunctionResponse, error) {
	function := s.Functions[in.Name]
	if function == nil {
		return nil, unknownType(in.Name)
	}
	c := &Call{Context: ctx}
	out := &tfprotov6.CallFunctionResponse{}
	signature := function.Signature
	var args []cty.Value
	for i, arg := range in.Arguments {
		parameter := signature.Variadic
		if i < len(signature.Parameters) {
			parameter = &signature.Parameters[i]
		}
		if parameter == nil {
			return nil, errors.New("too many arguments")
		}
		args = append(args, c.decode(arg, parameter.Type))
	}
	if !c.failed {
		result, err := function.Call(args)
		c.check(err)
		out.Result = c.encode(result, signature.Result)
	}
	if c.failed {
		out.Error = &tfprotov6.FunctionError{Text: c.diagnostics[0].Summary}
	}
	return out, nil
}
