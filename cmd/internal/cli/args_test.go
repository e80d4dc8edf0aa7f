package cli

import (
	"strings"
	"testing"
)

func TestLongFlagsTakeOneDashOrTwo(t *testing.T) {
	for given, want := range map[string]string{
		"plan -out a.plan -t k=v -T":         "plan --out a.plan -t k=v -T",
		"-C app apply a.plan -only=web -v":   "-C app apply a.plan --only=web -v",
		"plan -reason -json -full":           "plan --reason -json --full",
		"-C plan why -refresh false -json":   "-C plan why --refresh false --json",
		"plan -refresh false":                "plan --refresh=false",
		"apply -refresh -auto-approve":       "apply --refresh --auto-approve",
		"why -- -odd":                        "why -- -odd",
		"state log -limit 3 -n 2 -addr -odd": "state log --limit 3 -n 2 --addr -odd",
	} {
		line := normalize((&app{name: "plangate"}).rootCommand(), strings.Fields(given))
		if got := strings.Join(line.args, " "); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
		if wantJSON := strings.Contains(want, "--json"); line.json != wantJSON {
			t.Errorf("%s: json is %t", given, line.json)
		}
	}
}
