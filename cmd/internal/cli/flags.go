package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/engine"
)

func (a *app) addInputFlags(flags *pflag.FlagSet, inputs *engine.Inputs) {
	flags.VarP((*tagsValue)(&inputs.Tags), "tag", "t", "set a @tag or a variable, as `NAME=VALUE` (repeatable)")
	flags.BoolVarP(&inputs.SystemTags, "system-tags", "T", false, "inject CUE's system variables")
	a.addVariableFlags(flags)
}

func addOnlyFlag(flags *pflag.FlagSet, only *[]string) {
	flags.Var((*addressesValue)(only), "only", "cover only `ADDR` and what lies beneath it (repeatable)")
	flags.Var((*addressesValue)(only), "target", "the same as --only `ADDR`")
}

func addRefreshFlag(flags *pflag.FlagSet, mode *string) *pflag.Flag {
	return flags.VarPF((*refreshValue)(mode), "refresh", "",
		"read the records that `MODE` selects: age (the default), expired, all or false")
}

func addSensitiveFlag(flags *pflag.FlagSet, show *bool) {
	flags.BoolVar(show, "show-sensitive", false, "print secrets as they are")
}

// planningFlags returns the flags that decide what a new plan holds.
func (a *app) planningFlags(request *engine.PlanRequest) *pflag.FlagSet {
	flags := pflag.NewFlagSet("planning", pflag.ContinueOnError)
	a.addInputFlags(flags, &request.Inputs)
	addRefreshFlag(flags, &request.Refresh).NoOptDefVal = "all"
	flags.Var((*addressesValue)(&request.Forget), "forget",
		"drop the records at and beneath `ADDR`, and leave their objects (repeatable)")
	if !request.Destroy {
		flags.Var((*addressesValue)(&request.Replace), "replace",
			"replace `ADDR` even if it has not changed (repeatable)")
		flags.BoolVar(&request.Full, "full", false, "plan every resource, skipping none")
		flags.BoolVar(&request.Destroy, "destroy", false, "delete every resource in the state")
	}
	return flags
}

func addFullFlag(cmd *cobra.Command, full *bool) {
	cmd.Flags().BoolVar(full, "full", false, "fold no change and cut no value")
}
