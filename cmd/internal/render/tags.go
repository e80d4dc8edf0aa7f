package render

import (
	"github.com/plangate/plangate/engine"
)

// changedTags opens a plan whose tags differ from those last applied: that may be the cause of all that follows.
func (p *page) changedTags(doc *engine.Document) {
	if warning := tagsWarning(doc); warning != "" {
		p.linef(alarm, "Warning: %s", warning)
		p.gap()
	}
}

func tagsWarning(doc *engine.Document) string {
	if doc.ChangedTags == nil {
		return ""
	}
	return doc.ChangedTags.Sentence()
}

// otherWarnings returns a plan's warnings, but for the one about its tags.
func otherWarnings(doc *engine.Document) []string {
	if doc.ChangedTags == nil || len(doc.Warnings) == 0 {
		return doc.Warnings
	}
	return doc.Warnings[1:]
}
