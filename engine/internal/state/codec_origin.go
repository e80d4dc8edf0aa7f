package state

import (
	"maps"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// A record's From, Keep, Checkouts and BeforeDrift are stored among its attribute hashes, under names that no attribute
// can have. The encoding then has the same members as ever, so every release can read the record.
const (
	fromEntry        = "$from"
	checkoutsEntry   = "$checkouts"
	beforeDriftEntry = "$before_drift"
	// importedEntry is there if the record is Imported, and holds Checked.
	importedEntry = "$imported"
	keepEntry     = "$keep"
)

// hashesAndOrigin reads or writes the attribute hashes and those members as one table.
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
	if before, ok := r.AttributeHashes[beforeDriftEntry]; ok {
		inner := codec{in: []byte(before), text: before}
		optional(&inner, &r.BeforeDrift, (*codec).object)
		c.failed = c.failed || inner.failed
		delete(r.AttributeHashes, beforeDriftEntry)
	}
	r.Checked, r.Imported = r.AttributeHashes[importedEntry]
	delete(r.AttributeHashes, importedEntry)
	if _, ok := r.AttributeHashes[keepEntry]; ok {
		r.Keep = true
		delete(r.AttributeHashes, keepEntry)
	}
	if len(r.AttributeHashes) == 0 {
		r.AttributeHashes = nil
	}
}

func withOrigin(r *Record) map[string]string {
	if r.From == "" && len(r.Checkouts) == 0 && r.BeforeDrift == nil && !r.Imported && !r.Keep {
		return r.AttributeHashes
	}
	entries := map[string]string{}
	maps.Copy(entries, r.AttributeHashes)
	if r.Keep {
		entries[keepEntry] = ""
	}
	if r.From != "" {
		entries[fromEntry] = string(r.From)
	}
	if len(r.Checkouts) > 0 {
		entries[checkoutsEntry] = strings.Join(r.Checkouts, " ")
	}
	if r.Imported {
		entries[importedEntry] = r.Checked
	}
	if r.BeforeDrift != nil {
		inner := codec{writing: true}
		optional(&inner, &r.BeforeDrift, (*codec).object)
		entries[beforeDriftEntry] = string(inner.out)
	}
	return entries
}
