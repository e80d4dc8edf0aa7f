package state

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/plangate/plangate/engine/internal/addr"
	"github.com/plangate/plangate/engine/internal/report"
	"github.com/plangate/plangate/engine/internal/values"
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
)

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
	Refresh             string            `json:"refresh,omitempty"`

	Revision uint64    `json:"revision"`
	ReadAt   time.Time `json:"read_at,omitzero"`
	Mark     Mark      `json:"mark,omitempty"`
	// Uncertain is an operation that was started and whose result is unknown.
	Uncertain *Intent `json:"uncertain,omitempty"`

	Actor string `json:"actor,omitempty"`
	Txn   string `json:"txn,omitempty"`
	// ReplacedHash is the ConfigHash that Actor replaced.
	ReplacedHash string `json:"replaced_hash,omitempty"`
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
}

// slot is what an address holds. It outlives its record, so that no revision is reused.
type slot struct {
	addr     addr.Addr
	revision uint64
	record   *Record
}

// changes collects writes for the feed, and for snapshots taken before they are committed.
type changes struct {
	slots   map[addr.Addr]slot
	outputs map[addr.Addr]Output // Nil if they were not written.
}

func (c *changes) add(later changes) {
	if c.slots == nil {
		c.slots = map[addr.Addr]slot{}
	}
	maps.Copy(c.slots, later.slots)
	if later.outputs != nil {
		c.outputs = later.outputs
	}
}

func (tx *Tx) slot(a addr.Addr) (slot, error) {
	data, err := tx.get(recordKey(a))
	if err != nil || data == nil {
		return slot{addr: a}, err
	}
	return tx.decodeSlot(recordKey(a), data)
}

func (tx *Tx) decodeSlot(key string, data []byte) (slot, error) {
	tx.batch.store.recordsRead.Add(1)
	s, ok := decodeSlot(data)
	if !ok {
		return slot{}, tx.damaged(key)
	}
	return s, nil
}

// putRecord stores a copy of record, or deletes the record if that is nil.
func (tx *Tx) putRecord(a addr.Addr, revision uint64, record *Record) {
	s := slot{addr: a, revision: revision}
	if record != nil {
		s.record = new(*record)
		s.record.Addr, s.record.Revision = a, revision
	}
	tx.kv.Put(recordKey(a), encodeSlot(s))
	if tx.changes.slots == nil {
		tx.changes.slots = map[addr.Addr]slot{}
	}
	tx.changes.slots[a] = s
}

func (tx *Tx) putOutputs(outputs map[addr.Addr]Output) error {
	tx.changes.outputs = outputs
	return tx.put(outputsKey, outputs)
}

// unlockedSlot is for writes in bulk: it looks in the snapshot, and costs no read of its own.
func (tx *Tx) unlockedSlot(a addr.Addr) (s slot, unlocked bool, err error) {
	holders, err := tx.running()
	if err != nil {
		return slot{}, false, err
	}
	for _, h := range holders {
		if h.locks.Holds(string(a)) {
			return slot{}, false, nil
		}
	}
	if s, ok := tx.changes.slots[a]; ok {
		return s, true, nil
	}
	snapshot, err := tx.Snapshot()
	if err != nil {
		return slot{}, false, err
	}
	record, _ := snapshot.Records.Get(a)
	return slot{a, snapshot.Revision(a), record}, true, nil
}

// Refresh stores what planning read, at the next revision if raise is set.
// It does nothing if an apply has locked the record or its revision is not the expected one.
func (tx *Tx) Refresh(record *Record, expected uint64, raise bool) (stored bool, err error) {
	current, unlocked, err := tx.unlockedSlot(record.Addr)
	if err != nil || !unlocked || current.revision != expected {
		return false, err
	}
	if raise {
		expected++
	}
	tx.putRecord(record.Addr, expected, record)
	return true, nil
}

// Forget drops a record that is not a resource's, unless an apply has locked it.
func (tx *Tx) Forget(a addr.Addr) error {
	current, unlocked, err := tx.unlockedSlot(a)
	if unlocked && current.record != nil && current.record.Mode != report.Managed {
		tx.putRecord(a, current.revision+1, nil)
	}
	return err
}
