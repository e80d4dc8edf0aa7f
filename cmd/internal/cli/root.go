package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/engine"
)

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := group(a.name, "Plan, review and apply infrastructure changes, for people and for agents",
		"plangate init --example\nplangate plan\nplangate apply")
	root.Version = engine.Version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("{{.Name}} {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		return cmp.Or(checkNotBlank(cmd), a.variablesAsTags(cmd))
	}
	a.addGlobalFlags(root)

	addSection(root, "Change infrastructure:",
		a.initCommand(), a.validateCommand(), a.formatCommand(), a.planCommand(), a.applyCommand(),
		a.destroyCommand(), a.cancelCommand(), a.whyCommand(), a.driftCommand(), a.reserveCommand(), a.releaseCommand())
	addSection(root, "Review plans:",
		a.plansCommand(), a.showCommand(), a.approveCommand(), a.rejectCommand(), a.uiCommand())
	addSection(root, "Serve agents and editors:",
		a.mcpCommand(), a.serveCommand())
	addSection(root, "Inspect and operate:",
		a.stateCommand(), a.outputCommand(), a.schemaCommand(), a.providersCommand(),
		a.policyCommand(), a.approversCommand(),
		a.tokenCommand(), a.transcriptCommand(), a.doctorCommand(), a.versionCommand())

	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd(a.args...)
	a.finishHelp(root)
	return root
}

func (a *app) addGlobalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "chdir", "C", ".", "run as if started in `DIR`, the root")
	flags.BoolVar(&a.json, "json", false, "print data as JSON")
	flags.StringVar(&a.actor, "actor", "", "act as `NAME` (default: the OS user)")
	flags.StringVar(&a.reason, "reason", "", "record `TEXT` as the reason")
	flags.StringArrayVar(&a.policies, "policy", nil, "judge plans by the policy in `FILE` (repeatable)")
	flags.StringVar(&a.connect, "connect", "", "be a client of the daemon at `ADDR`: unix:PATH or a URL")
	flags.BoolVar(&a.noColor, "no-color", false, "never use colour")
	flags.BoolVarP(&a.verbose, "verbose", "v", false, "log details to standard error")

	a.limits = engine.DefaultLimits()
	a.parallelism = 10
	flags.Var((*countValue)(&a.parallelism), "parallelism", "make at most `N` provider calls at once")
	flags.Var((*durationValue)(&a.limits.EvalTimeout), "eval-timeout",
		"stop an evaluation of a specification or policy after `DURATION`")
	flags.Var((*sizeValue)(&a.limits.EvalMemory), "eval-memory",
		"stop an evaluation that needs more memory than `SIZE`")
	flags.Var((*countValue)(&a.limits.EvalWorkers), "eval-workers", "evaluate at most `N` actors' proposals at once")
	flags.Var((*durationValue)(&a.limits.ProviderTimeout), "provider-timeout",
		"give up a provider call that changes nothing after `DURATION`")
	flags.StringVar(&a.providerLog, "provider-log", "", "add the providers' logs, which may hold secrets, to `FILE`")
	flags.Var((*countValue)(&a.limits.MaxResources), "max-resources", "refuse a root with more than `N` resources")
	flags.Var((*durationValue)(&a.limits.MaxReservation), "max-reservation",
		"refuse a reservation longer than `DURATION`")
	flags.Var((*durationValue)(&a.limits.PlanLifetime), "plan-lifetime", "let a stored plan expire after `DURATION`")
	flags.Var((*countValue)(&a.limits.MaxStoredPlans), "max-stored-plans", "keep at most `N` open plans for each actor")
}

func addSection(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// finishHelp indents every example, and spells the program in it as it was invoked.
func (a *app) finishHelp(cmd *cobra.Command) {
	if cmd.Name() == "completion" {
		cmd.Example = "source <(plangate completion bash)"
	}
	if cmd.Example != "" {
		lines := strings.Split(strings.ReplaceAll(cmd.Example, "plangate ", a.name+" "), "\n")
		for i, line := range lines {
			lines[i] = "  " + strings.TrimSpace(line)
		}
		cmd.Example = strings.Join(lines, "\n")
	}
	for _, child := range cmd.Commands() {
		a.finishHelp(child)
	}
}

// group returns a command that only holds others.
func group(use, short, example string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{
		Use: use, Short: short, Example: example,
		Args:                       cobra.ArbitraryArgs,
		SuggestionsMinimumDistance: 2,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return cmd.Help()
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return usageError(cmd, "unknown command %q; did you mean %q?", args[0], near[0])
			}
			return usageError(cmd, "unknown command %q", args[0])
		},
	}
	cmd.AddCommand(commands...)
	return cmd
}
