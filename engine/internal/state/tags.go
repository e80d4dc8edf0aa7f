package state

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/model/report"
)

// Tag is what the state keeps of a tag's value, which may be a secret.
type Tag struct {
	// Digest is keyed with the estate's key.
	Digest string `json:"digest"`
	// Value is nil unless it is known to be no secret.
	Value *string `json:"value,omitempty"`
}

// Tags maps the names of a plan's tags to their values.
type Tags map[string]Tag

// Equal reports whether both have the same tags with the same values.
func (t Tags) Equal(other Tags) bool {
	return maps.EqualFunc(t, other, func(a, b Tag) bool { return a.Digest == b.Digest })
}

// TxnTags is what a transaction notes at admission, for AppliedTags to hold once it has ended.
type TxnTags struct {
	Tags Tags `json:"tags,omitempty"`
	// Whole is set when the transaction is all that is left of a plan for the whole estate.
	Whole bool `json:"whole,omitempty"`
}

// AppliedTags is a set of tags, and the last apply that had them.
type AppliedTags struct {
	Tags  Tags   `json:"tags,omitempty"`
	Txn   string `json:"txn"`
	Actor string `json:"actor"`
}

// mostAppliedTags bounds the list in an estate that is only ever applied in parts, each with a new build number.
const mostAppliedTags = 8

// AppliedTags returns the sets of tags that made the estate what it is, newest first.
// There are several after an apply with other tags that covered only a part, or did not finish.
// There is none for an estate that is new or destroyed, or was last applied by a release that kept no tags.
func (tx *Tx) AppliedTags() ([]AppliedTags, error) {
	applied, _, err := load[[]AppliedTags](tx, appliedTagsKey)
	return applied, err
}

// noteTags brings AppliedTags up to date with a transaction that has ended. acted says whether it touched a record.
func (tx *Tx) noteTags(txn *Txn, acted bool) error {
	finished := txn.Status == report.Applied
	if txn.Tags == nil || (!finished && !acted) {
		return nil
	}
	whole := finished && txn.Tags.Whole
	if whole && txn.Kind == "destroy" {
		tx.kv.Delete(appliedTagsKey)
		return nil
	}
	applied := []AppliedTags{{Tags: txn.Tags.Tags, Txn: txn.ID, Actor: txn.Actor}}
	if whole {
		return tx.put(appliedTagsKey, applied)
	}
	earlier, err := tx.AppliedTags()
	if err != nil {
		return err
	}
	earlier = slices.DeleteFunc(earlier, func(a AppliedTags) bool { return a.Tags.Equal(txn.Tags.Tags) })
	applied = append(applied, earlier...)
	return tx.put(appliedTagsKey, applied[:min(len(applied), mostAppliedTags)])
}

// rollBackTags puts back the tags that go with a backup's records.
func (tx *Tx) rollBackTags(saved *backup) {
	tx.kv.Delete(appliedTagsKey)
	for _, pair := range saved.pairs {
		if pair.Key == appliedTagsKey {
			tx.kv.Put(pair.Key, pair.Value)
		}
	}
}
