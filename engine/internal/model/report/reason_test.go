package report

import (
	"slices"
	"testing"
)

func TestMainReasons(t *testing.T) {
	why := []Reason{
		{Kind: SpecificationChanged, From: "aa", To: "bb"},
		{Kind: ReadOverdue},
		{Kind: NotInPlace, Paths: []string{"name"}},
		{Kind: Moved, From: "old"},
	}
	tests := []struct {
		name   string
		change Change
		want   []string
	}{
		{
			name:   "routine reasons and hashes are left out",
			change: Change{Reasons: Sentences(why), Why: why},
			want:   []string{"the specification changed since the last apply", "moved from old"},
		},
		{
			name:   "a plan that has only words shows them all",
			change: Change{Reasons: Sentences(why)},
			want: []string{
				"the specification changed since the last apply (hash aa -> bb)",
				"refreshed because the record is older than its refresh age; no drift",
				"the provider cannot change name in place; replacement required",
				"moved from old",
			},
		},
		{
			name:   "a kind from a newer daemon is shown in its words",
			change: Change{Reasons: []string{"something new"}, Why: []Reason{{Kind: "novel"}}},
			want:   []string{"something new"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := test.change.MainReasons(); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
