package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	gengo "google.golang.org/protobuf/cmd/protoc-gen-go/internal_gengo"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/pluginpb"
)

const (
	upstream  = "github.com/hashicorp/terraform-plugin-go"
	protoFile = "plangate/wire.proto"
	notice    = `// Copyright IBM Corp. 2020, 2026
// SPDX-License-Identifier: MPL-2.0
//
// Derived from tfplugin6.proto in ` + upstream + `, and subject to
// the Mozilla Public License, v. 2.0: https://mozilla.org/MPL/2.0/.

`
)

// used lists the messages that plangate needs, with all that they refer to.
var used = strings.Fields(`
	DynamicValue Diagnostic FunctionError AttributePath RawState Schema ActionSchema Function Deferred
	ResourceIdentitySchema ResourceIdentityData ServerCapabilities ClientCapabilities
	GetProviderSchema GetResourceIdentitySchemas ValidateProviderConfig ConfigureProvider StopProvider
	ValidateResourceConfig UpgradeResourceState UpgradeResourceIdentity ReadResource PlanResourceChange
	ApplyResourceChange ImportResourceState ValidateDataResourceConfig ReadDataSource CallFunction
	ValidateEphemeralResourceConfig OpenEphemeralResource RenewEphemeralResource CloseEphemeralResource
	MoveResourceState`)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	file, err := compile(ctx)
	if err != nil {
		return err
	}
	file.Service = nil
	file.MessageType = slices.DeleteFunc(file.MessageType, func(message *descriptorpb.DescriptorProto) bool {
		return !slices.Contains(used, message.GetName())
	})
	code, err := goCode(file)
	if err != nil {
		return err
	}
	return os.WriteFile("wire.pb.go", []byte(notice+code), 0o600)
}

// compile reads the upstream definition under our package names.
func compile(ctx context.Context) (*descriptorpb.FileDescriptorProto, error) {
	dir, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", upstream).Output()
	if err != nil {
		return nil, fmt.Errorf("finding %s: %w", upstream, err)
	}
	const protocol = "tfprotov6/internal/tfplugin6/tfplugin6.proto"
	text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), protocol))
	if err != nil {
		return nil, err
	}
	renamed := strings.NewReplacer(
		"package tfplugin6;", "package plangate.wire;",
		upstream+"/tfprotov6/internal/tfplugin6", "github.com/plangate/plangate/engine/internal/provider/wire",
	).Replace(string(text))
	compiler := protocompile.Compiler{Resolver: protocompile.WithStandardImports(&protocompile.SourceResolver{
		Accessor: protocompile.SourceAccessorFromMap(map[string]string{protoFile: renamed}),
	})}
	files, err := compiler.Compile(ctx, protoFile)
	if err != nil {
		return nil, err
	}
	return protodesc.ToFileDescriptorProto(files[0]), nil
}

func goCode(file *descriptorpb.FileDescriptorProto) (string, error) {
	timestamp := protodesc.ToFileDescriptorProto(timestamppb.File_google_protobuf_timestamp_proto)
	plugin, err := protogen.Options{}.New(&pluginpb.CodeGeneratorRequest{
		FileToGenerate: []string{protoFile},
		ProtoFile:      []*descriptorpb.FileDescriptorProto{timestamp, file},
	})
	if err != nil {
		return "", err
	}
	gengo.GenerateFile(plugin, plugin.FilesByPath[protoFile])
	response := plugin.Response()
	if response.Error != nil {
		return "", errors.New(response.GetError())
	}
	return response.GetFile()[0].GetContent(), nil
}
