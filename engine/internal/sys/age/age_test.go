package age

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour,
	} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("ParseDuration(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "60", "-1s", "1w", "1h ", "1e3s", "999999999999d"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %v; want an error", text, got)
		}
	}
}

func TestOverdue(t *testing.T) {
	now := time.Unix(1e9, 0)
	for age, want := range map[string]bool{"": true, Always: true, Never: false, "1h": false, "30s": true} {
		if got := Overdue(age, now.Add(-time.Minute), now); got != want {
			t.Errorf("a minute-old record with age %q: overdue = %v, want %v", age, got, want)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("1h30m")
	f.Add("106751.991d")
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := ParseDuration(text); err == nil && d < 0 {
			t.Fatalf("%q parsed to the negative %v", text, d)
		}
	})
}
