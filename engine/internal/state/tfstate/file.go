package tfstate

import (
	"encoding/json"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// DefaultName is the file in which a root without a backend keeps its state.
const DefaultName = "terraform.tfstate"

const formatVersion = 4

// File is the content of a state file.
type File struct {
	// Writer is the version of the program that wrote it.
	Writer string
	// Lineage is the same for all versions of one state, and Serial rises with each.
	Lineage string
	Serial  uint64
	Outputs map[string]Output
	Objects []Object
}

// Output is an output of the root, as cty's JSON for the value and for its type.
type Output struct {
	Value     json.RawMessage `json:"value"`
	Type      json.RawMessage `json:"type"`
	Sensitive bool            `json:"sensitive,omitempty"`
}

// Object is the current object of an instance, or one of its deposed ones.
type Object struct {
	Address  Address
	Provider Provider
	// Deposed is the key of an object that a replacement has left to delete, and "" for the current one.
	Deposed string
	Tainted bool

	// Attributes is cty's JSON for the provider's schema at SchemaVersion.
	Attributes      json.RawMessage
	SchemaVersion   int64
	Sensitive       []Path
	Private         []byte
	Identity        json.RawMessage
	IdentityVersion int64

	// Dependencies names blocks, not instances: module.m.random_pet.x.
	Dependencies        []addr.Addr
	CreateBeforeDestroy bool
	SkipDestroy         bool
}

// storedFile and the types below are the file as it is written.
type storedFile struct {
	Version   int               `json:"version"`
	Writer    string            `json:"terraform_version"`
	Serial    uint64            `json:"serial"`
	Lineage   string            `json:"lineage"`
	Outputs   map[string]Output `json:"outputs"`
	Resources []storedResource  `json:"resources"`
}

type storedResource struct {
	Module string `json:"module,omitempty"`
	Mode   string `json:"mode"`
	Type   string `json:"type"`
	Name   string `json:"name"`
	// Provider is empty where each instance names its own, as under a provider's for_each.
	Provider  string           `json:"provider,omitempty"`
	Instances []storedInstance `json:"instances"`
}

type storedInstance struct {
	Key                 json.RawMessage `json:"index_key,omitempty"`
	Provider            string          `json:"provider,omitempty"`
	Status              string          `json:"status,omitempty"`
	Deposed             string          `json:"deposed,omitempty"`
	SchemaVersion       int64           `json:"schema_version"`
	Attributes          json.RawMessage `json:"attributes,omitempty"`
	FlatAttributes      json.RawMessage `json:"attributes_flat,omitempty"`
	Sensitive           []Path          `json:"sensitive_attributes"`
	IdentityVersion     int64           `json:"identity_schema_version,omitempty"`
	Identity            json.RawMessage `json:"identity,omitempty"`
	Private             []byte          `json:"private,omitempty"`
	Dependencies        []string        `json:"dependencies,omitempty"`
	CreateBeforeDestroy bool            `json:"create_before_destroy,omitempty"`
	SkipDestroy         bool            `json:"skip_destroy,omitempty"`
}

const statusTainted = "tainted"
