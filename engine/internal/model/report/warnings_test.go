package report

import (
	"slices"
	"testing"
)

func TestAnUrgentWarningComesFirstButForChangedTags(t *testing.T) {
	plain := &Document{Warnings: []string{"other"}}
	tagged := &Document{ChangedTags: &ChangedTags{}, Warnings: []string{"tags", "other"}}
	for doc, want := range map[*Document][]string{plain: {"urgent", "other"}, tagged: {"tags", "urgent", "other"}} {
		WarnUrgently(doc, "urgent")
		if !slices.Equal(doc.Warnings, want) {
			t.Errorf("the warnings are %q, want %q", doc.Warnings, want)
		}
	}
}
