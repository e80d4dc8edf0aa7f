package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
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

func TestEveryCommandHasAnExample(t *testing.T) {
	var check func(*cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Name() == "help" {
			return
		}
		if !strings.Contains(cmd.Example, "pravo ") || cmd.Short == "" {
			t.Errorf("%s: help lacks a summary or an example under the program's name", cmd.CommandPath())
		}
		if cmd.Name() != "completion" {
			for _, child := range cmd.Commands() {
				check(child)
			}
		}
	}
	check((&app{name: "pravo"}).rootCommand())
}

func TestMessagesNameTheProgramAsInvoked(t *testing.T) {
	for given, want := range map[string]string{
		`run "plangate plan" again`:                          `run "pravo plan" again`,
		"Ask a human to run: plangate approve plan-1":        "Ask a human to run: pravo approve plan-1",
		"Upgrade plangate.":                                  "Upgrade pravo.",
		"no .plangate, plangate.lock.json, plangate/builtin": "no .plangate, plangate.lock.json, plangate/builtin",
	} {
		if got := (&app{name: "pravo"}).rename(given); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCommandLineHidesTheWebhook(t *testing.T) {
	a := &app{name: "plangate", args: []string{"drift", "--webhook", "https://h/secret", "--webhook=https://h/secret"}}
	if got := a.commandLine(); got != "plangate drift --webhook URL --webhook=URL" {
		t.Error(got)
	}
}

func TestAddressListsSplitOutsideQuotes(t *testing.T) {
	var addrs addressesValue
	if err := addrs.Set(`web, svc."a,b",pool[0]`); err != nil || !slices.Equal(addrs, []string{"web", `svc."a,b"`, "pool[0]"}) {
		t.Errorf("got %q, %v", addrs, err)
	}
	for _, bad := range []string{"", " ", "a,", ",a"} {
		if new(addressesValue).Set(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]sizeValue{"4096": 4096, "512MiB": 512 << 20, "1.5g": 3 << 29, "2 GB": 2 << 30, "0": 0, "-1": 0, "1e30": 0, "99999999T": 0} {
		var got sizeValue
		if err := got.Set(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
}
