package provider

import (
	"context"

	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// conn carries calls to one provider: a process, or a recording of one.
type conn interface {
	invoke(ctx context.Context, c call, request, response proto.Message) error
	alive() bool
	close()
}

// call names a method, and the type or function that it is about, if any.
type call struct {
	method  *method
	subject string
}

func (c call) String() string {
	if c.subject == "" {
		return c.method.name
	}
	return c.method.name + " " + c.subject
}

// method has its name in protocol 6, and its gRPC path in each version.
type method struct {
	name, path5, path6 string
}

func renamed(name5, name6 string) *method {
	return &method{name: name6, path5: "/tfplugin5.Provider/" + name5, path6: "/tfplugin6.Provider/" + name6}
}

func named(name string) *method { return renamed(name, name) }

var (
	getSchema          = renamed("GetSchema", "GetProviderSchema")
	getIdentitySchemas = named("GetResourceIdentitySchemas")
	validateProvider   = renamed("PrepareProviderConfig", "ValidateProviderConfig")
	configureProvider  = renamed("Configure", "ConfigureProvider")
	stopProvider       = renamed("Stop", "StopProvider")
	validateResource   = renamed("ValidateResourceTypeConfig", "ValidateResourceConfig")
	upgradeState       = named("UpgradeResourceState")
	upgradeIdentity    = named("UpgradeResourceIdentity")
	readResource       = named("ReadResource")
	planResource       = named("PlanResourceChange")
	applyResource      = named("ApplyResourceChange")
	importResource     = named("ImportResourceState")
	moveResource       = named("MoveResourceState")
	validateData       = renamed("ValidateDataSourceConfig", "ValidateDataResourceConfig")
	readData           = named("ReadDataSource")
	validateEphemeral  = named("ValidateEphemeralResourceConfig")
	openEphemeral      = named("OpenEphemeralResource")
	renewEphemeral     = named("RenewEphemeralResource")
	closeEphemeral     = named("CloseEphemeralResource")
	callFunction       = named("CallFunction")
)

// unsentError marks the failure of a call that is known not to have reached the provider.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

// lostError marks a call that got no answer, because the process has died or took too long.
type lostError struct{ error }

func (e lostError) Unwrap() error { return e.error }

// unimplementedError marks a call to a method that the provider is too old to have.
type unimplementedError struct{ error }

func (e unimplementedError) Unwrap() error { return e.error }

const nextReportBug = "This is a fault of the provider. Try another version of it, and report it to its authors."

func failure(next, format string, args ...any) error {
	return fault.New(fault.ProviderError, next, format, args...)
}
