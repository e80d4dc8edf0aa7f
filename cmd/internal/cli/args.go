package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/engine"
)

// commandWords is a command line as cobra can read it.
type commandWords struct {
	args []string
	// json is known before parsing, so that a mistake in the flags is reported as JSON too.
	json bool
}

// normalize gives two dashes to long flags that were written with one, and leaves flags' values alone.
// Short flags cannot be run together, or -target=x would be read as the tag arget.
func normalize(root *cobra.Command, args []string) commandWords {
	line := commandWords{args: append([]string{}, args...)}
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return line
	}
	cmd := root
	for i := 0; i < len(line.args) && line.args[i] != "--"; i++ {
		arg := line.args[i]
		if len(arg) < 2 || arg[0] != '-' {
			cmd = descend(cmd, arg)
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if len(name) > 1 && arg[1] != '-' {
			line.args[i] = "-" + arg
		}
		if name == "json" {
			on, _ := strconv.ParseBool(value) // The parser reports a bad value.
			line.json = on || !hasValue
		}
		flag := findFlag(cmd, name)
		switch {
		case flag == nil || hasValue || i+1 == len(line.args):
		case flag.NoOptDefVal == "":
			i++
		case name == "refresh" && slices.Contains(engine.RefreshModes(), line.args[i+1]):
			// The parser takes an optional value only after an equals sign.
			line.args = slices.Replace(line.args, i, i+2, "--refresh="+line.args[i+1])
		}
	}
	return line
}

func descend(cmd *cobra.Command, word string) *cobra.Command {
	for _, child := range cmd.Commands() {
		if child.Name() == word || child.HasAlias(word) {
			return child
		}
	}
	return cmd
}

func findFlag(cmd *cobra.Command, name string) *pflag.Flag {
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.Root().PersistentFlags()} {
		flag := flags.Lookup(name)
		if flag == nil && len(name) == 1 {
			flag = flags.ShorthandLookup(name)
		}
		if flag != nil {
			return flag
		}
	}
	return nil
}

// checkNotBlank refuses a flag whose value is empty. That is what an unset shell variable
// leaves behind, and --policy "$POLICY" or --only "$PART" must not then mean no limit.
func checkNotBlank(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if flag.Name != "reason" && slices.Contains(values, "") {
			err = usageError(cmd, "the value of --%s is empty", flag.Name)
		}
	})
	return err
}

// optional returns the one argument that a command may have.
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// unlimited is the upper bound of a command that takes any number of arguments.
const unlimited = -1

// arguments accepts between least and most positional arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, "an argument is missing; usage: %s", cmd.UseLine())
		case most != unlimited && len(args) > most:
			return usageError(cmd, "unexpected argument %q; usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return engine.NewError(engine.InvalidArgument, fmt.Sprintf("Run %q for usage.", cmd.CommandPath()+" --help"),
		fmt.Sprintf(format, args...))
}
