package cli

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

func (a *app) outputCommand() *cobra.Command {
	var raw, sensitive bool
	cmd := &cobra.Command{
		Use:     "output [NAME]",
		Short:   "Print the outputs that the last apply recorded",
		Example: "plangate output\nplangate output url --raw",
		Args:    arguments(0, 1),
		RunE: a.direct(func(s *session, args []string) error {
			if raw && (len(args) == 0 || s.json) {
				return usageError(s.cmd, "--raw needs the name of an output, and cannot be combined with --json")
			}
			outputs, err := s.engine.Outputs(s.ctx, s.caller, sensitive)
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return s.result(outputValues(outputs), s.style.Outputs(outputValues(outputs)))
			}
			at := slices.IndexFunc(outputs, func(o engine.Output) bool { return o.Name == args[0] })
			switch {
			case at < 0:
				return engine.NewError(engine.NotFound, `Run "plangate output" to list them.`,
					fmt.Sprintf("the state has no output %q", args[0]))
			case raw:
				return s.printRaw(outputs[at], sensitive)
			default:
				return s.result(outputs[at].Value, render.Value(outputs[at].Value))
			}
		}),
	}
	addSensitiveFlag(cmd.Flags(), &sensitive)
	cmd.Flags().BoolVar(&raw, "raw", false, "print a string, number or boolean bare, with no quotes and no newline")
	return cmd
}

func outputValues(outputs []engine.Output) engine.Attributes {
	values := engine.Attributes{}
	for _, output := range outputs {
		values[output.Name] = output.Value
	}
	return values
}

func (s *session) printRaw(output engine.Output, showSensitive bool) error {
	if output.Sensitive && !showSensitive {
		return engine.NewError(engine.InvalidArgument, "Add --show-sensitive to print it.",
			"the output "+output.Name+" is sensitive")
	}
	text := string(output.Value)
	switch {
	case text == "" || text == "null" || text[0] == '{' || text[0] == '[':
		return engine.NewError(engine.InvalidArgument, "Use --json.",
			"the output "+output.Name+" is not a string, a number or a boolean")
	case text[0] == '"':
		if err := json.Unmarshal(output.Value, &text); err != nil {
			return err
		}
	}
	if isTerminal(s.stdout) {
		text = render.EscapeLines(text)
	}
	return s.print(text)
}
