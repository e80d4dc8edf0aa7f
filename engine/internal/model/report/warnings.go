package report

import (
	"slices"
)

// WarnUrgently puts a warning before a document's others. Only the one about changed tags stays ahead of it,
// since readers know that one by its place.
func WarnUrgently(doc *Document, warning string) {
	at := 0
	if doc.ChangedTags != nil {
		at = min(1, len(doc.Warnings))
	}
	doc.Warnings = slices.Concat(doc.Warnings[:at], []string{warning}, doc.Warnings[at:])
}
