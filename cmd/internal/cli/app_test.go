package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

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

func TestCommandLineHidesTheURLToNotify(t *testing.T) {
	a := &app{name: "plangate", args: []string{"mcp", "--notify", "https://h/a?b=c", "--notify=https://h/a?b=c"}}
	if got := a.commandLine(); got != "plangate mcp --notify URL --notify=URL" {
		t.Errorf("got %q", got)
	}
}

func TestCommandLineHidesTheWebhook(t *testing.T) {
	a := &app{name: "plangate", args: []string{"drift", "--webhook", "https://h/secret", "--webhook=https://h/secret"}}
	if got := a.commandLine(); got != "plangate drift --webhook URL --webhook=URL" {
		t.Error(got)
	}
}
