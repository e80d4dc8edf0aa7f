package state

import (
	"encoding/json"
	"time"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// Object is what a provider said about one real thing.
type Object struct {
	// Attributes is cty's JSON for the schema at SchemaVersion.
	Attributes      json.RawMessage `json:"attributes"`
	SchemaVersion   int64           `json:"schema_version"`
	Private         []byte          `json:"private,omitempty"`
	Identity        json.RawMessage `json:"identity,omitempty"`
	IdentityVersion int64           `json:"identity_version,omitempty"`
	Sensitive       []values.Path   `json:"sensitive,omitempty"`
	Tainted         bool            `json:"tainted,omitempty"`
}

// Mark says what a read found that no apply has dealt with yet.
type Mark string

// The marks.
const (
	MarkChanged Mark = "changed"
	MarkGone    Mark = "gone"
	// MarkRestless is left by an apply after which the provider at once planned another change.
	MarkRestless Mark = "restless"
	// MarkOutdated says that the provider planned a change, though neither the source nor the object had drifted.
	MarkOutdated Mark = "outdated"
	// MarkAffected says that an apply may have changed the object by changing another, and has not read it since.
	MarkAffected Mark = "affected"
)

// Lasts reports whether the mark stays until an apply writes the record.
// The others only keep plans from skipping it, raise no revision, and go once its provider plans no change.
func (m Mark) Lasts() bool { return m != "" && m != MarkOutdated && m != MarkAffected }

// Record is all that is stored about one node. Once stored it must not be changed.
type Record struct {
	Addr               addr.Addr   `json:"addr"`
	Mode               report.Mode `json:"mode"`
	Type               string      `json:"type"`
	Provider           string      `json:"provider"`
	ProviderVersion    string      `json:"provider_version,omitempty"`
	Instance           addr.Addr   `json:"instance,omitempty"`
	ProviderHash       string      `json:"provider_hash,omitempty"`
	ProviderConfigured bool        `json:"provider_configured,omitempty"`

	// Object is nil when none is known to exist.
	Object  *Object            `json:"object,omitempty"`
	Deposed map[string]*Object `json:"deposed,omitempty"`

	ConfigHash          string            `json:"config_hash,omitempty"`
	AttributeHashes     map[string]string `json:"attribute_hashes,omitempty"`
	Deps                []addr.Addr       `json:"deps,omitempty"`
	CreateBeforeDestroy bool              `json:"create_before_destroy,omitempty"`
	PreventDestroy      bool              `json:"prevent_destroy,omitempty"`
	Keep                bool              `json:"keep,omitempty"`
	Refresh             string            `json:"refresh,omitempty"`

	Revision uint64    `json:"revision"`
	ReadAt   time.Time `json:"read_at,omitzero"`
	Mark     Mark      `json:"mark,omitempty"`
	// BeforeDrift is what Object was until a read marked the record as changed.
	BeforeDrift *Object `json:"before_drift,omitempty"`
	// Uncertain is an operation that was started and whose result is unknown.
	Uncertain *Intent `json:"uncertain,omitempty"`

	Actor string `json:"actor,omitempty"`
	Txn   string `json:"txn,omitempty"`
	// ReplacedHash is the ConfigHash that Actor replaced.
	ReplacedHash string `json:"replaced_hash,omitempty"`
	// From is the $from under which the record was last written, and which therefore has done its work.
	From addr.Addr `json:"from,omitempty"`
	// Checkouts is set once a proposal has written the node's declaration. It lists those known to hold that.
	Checkouts []string `json:"checkouts,omitempty"`

	// Imported is set on a record from a state file of OpenTofu, until it is known which source it was made from.
	Imported bool `json:"imported,omitempty"`
	// Checked is the hash of a configuration for which the provider planned no change to an Imported record.
	Checked string `json:"checked,omitempty"`
}

// Intent is an operation that a provider is about to be asked for.
type Intent struct {
	Txn      string        `json:"txn"`
	Action   report.Action `json:"action"`
	Type     string        `json:"type"`
	Provider string        `json:"provider"`
	Instance addr.Addr     `json:"instance,omitempty"`
}

// Output is the recorded value of an output, as cty's JSON for the value and for its type.
type Output struct {
	Value       json.RawMessage `json:"value"`
	Type        json.RawMessage `json:"type"`
	Sensitive   bool            `json:"sensitive,omitempty"`
	Description string          `json:"description,omitempty"`
	// Imported is set on an output from a state file of OpenTofu, until it is known which source gave it.
	Imported bool `json:"imported,omitempty"`
	// Echoes says that an Imported output is Sensitive only because it repeats a secret.
	Echoes bool `json:"echoes,omitempty"`
}
