package cli

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/cmd/internal/releasedtest"
)

func TestReleasedCommandsAndFlagsRemain(t *testing.T) {
	facts := releasedtest.Facts{}
	describeReleasedCommand(facts, (&app{name: "plangate"}).rootCommand())
	releasedtest.Check(t, "../releasedtest/testdata/commands.txt", func(func(string) bool) releasedtest.Facts {
		return facts
	})
}

func describeReleasedCommand(facts releasedtest.Facts, cmd *cobra.Command) {
	path := cmd.CommandPath()
	facts.Add(path, "command")
	for _, alias := range cmd.Aliases {
		facts.Add(path, "also "+alias)
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := path + " --" + flag.Name
		if flag.NoOptDefVal == "" {
			facts.Add(name, "takes a value")
		} else {
			facts.Add(name, "alone means "+flag.NoOptDefVal)
		}
		if flag.Shorthand != "" {
			facts.Add(name, "also -"+flag.Shorthand)
		}
		if cmd.PersistentFlags().Lookup(flag.Name) != nil {
			facts.Add(name, "on every command beneath")
		}
	})
	for _, child := range cmd.Commands() {
		describeReleasedCommand(facts, child)
	}
}
