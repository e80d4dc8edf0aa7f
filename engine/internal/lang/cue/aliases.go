package cue

import "github.com/plangate/plangate/engine/internal/lang"

// The names of package lang.
type (
	Kind      = lang.Kind
	Node      = lang.Node
	Attribute = lang.Attribute
	Reference = lang.Reference
	Lifecycle = lang.Lifecycle
	Config    = lang.Config
	Shape     = lang.Shape
	Settings  = lang.Settings
	Graph     = lang.Graph
	Package   = lang.Package
	Input     = lang.Input
)

// The kinds of nodes.
const (
	Provider      = lang.Provider
	Resource      = lang.Resource
	Data          = lang.Data
	Ephemeral     = lang.Ephemeral
	Call          = lang.Call
	Output        = lang.Output
	Env           = lang.Env
	SecretEnv     = lang.SecretEnv
	RemoteOutputs = lang.RemoteOutputs
	Assertion     = lang.Assertion
)
