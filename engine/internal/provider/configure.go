package provider

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/plangate/plangate/engine/internal/provider/wire"
)

// terraformVersion is the release whose protocol features we match. Some providers refuse older ones.
const terraformVersion = "1.11.0"

var capabilities = &wire.ClientCapabilities{WriteOnlyAttributesAllowed: true}

// start returns a provider that is ready for calls, and the warnings from configuring it.
func (p *Pool) start(
	ctx context.Context, launch Launch, binary string, config *wire.DynamicValue,
) (conn, []string, error) {
	to, err := p.connect(ctx, launch, binary, config)
	if err != nil || config == nil {
		return to, nil, err
	}
	warnings, err := configure(ctx, to, config)
	if err != nil {
		to.close()
		return nil, nil, fmt.Errorf("configuring provider %s: %w", launch.Source, err)
	}
	return to, warnings, nil
}

func (p *Pool) connect(ctx context.Context, launch Launch, binary string, config *wire.DynamicValue) (conn, error) {
	if p.options.Replay != "" {
		return p.replay(launch, config)
	}
	running, err := startProcess(ctx, p.options, launch.Source, binary)
	if err != nil {
		return nil, err
	}
	var to conn = running
	switch {
	case p.options.Record != "":
		to, err = p.record(ctx, running, launch, config)
	case !launch.Schema.Capabilities.GetSchemaOptional:
		// Such a provider sets itself up while it answers. We have the answer already.
		err = running.invoke(ctx, call{method: getSchema}, &wire.GetProviderSchema_Request{}, &emptypb.Empty{})
	}
	if err != nil {
		running.close()
		return nil, err
	}
	return to, nil
}

func configure(ctx context.Context, to conn, config *wire.DynamicValue) ([]string, error) {
	warnings, err := exchange(ctx, to, call{method: validateProvider},
		&wire.ValidateProviderConfig_Request{Config: config}, &wire.ValidateProviderConfig_Response{})
	if err != nil {
		return nil, err
	}
	more, err := exchange(ctx, to, call{method: configureProvider},
		&wire.ConfigureProvider_Request{
			TerraformVersion:   terraformVersion,
			Config:             config,
			ClientCapabilities: capabilities,
		},
		&wire.ConfigureProvider_Response{})
	return append(warnings, more...), err
}
