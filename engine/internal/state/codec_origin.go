package state

import (
	"maps"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A record's From and Checkouts are stored among its attribute hashes, under names that no attribute
// can have. The encoding then has the same members as ever, so every release can read the record.
const (
	fromEntry      = "$from"
	checkoutsEntry = "$checkouts"
)

// hashesAndOrigin reads or writes the attribute hashes, From and Checkouts as one table.
func (c *codec) hashesAndOrigin(r *Record) {
	if c.writing {
		entries := withOrigin(r)
		table(c, &entries, text[string])
		return
	}
	table(c, &r.AttributeHashes, text[string])
	if from, ok := r.AttributeHashes[fromEntry]; ok {
		r.From = addr.Addr(from)
		delete(r.AttributeHashes, fromEntry)
	}
	if checkouts, ok := r.AttributeHashes[checkoutsEntry]; ok {
		r.Checkouts = strings.Fields(checkouts)
		delete(r.AttributeHashes, checkoutsEntry)
	}
	if len(r.AttributeHashes) == 0 {
		r.AttributeHashes = nil
	}
}

func withOrigin(r *Record) map[string]string {
	if r.From == "" && len(r.Checkouts) == 0 {
		return r.AttributeHashes
	}
	entries := map[string]string{}
	maps.Copy(entries, r.AttributeHashes)
	if r.From != "" {
		entries[fromEntry] = string(r.From)
	}
	if len(r.Checkouts) > 0 {
		entries[checkoutsEntry] = strings.Join(r.Checkouts, " ")
	}
	return entries
}
