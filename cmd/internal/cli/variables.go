package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/engine"
)

// addVariableFlags adds -var and -var-file. They fill one list, since their order decides which wins.
func (a *app) addVariableFlags(flags *pflag.FlagSet) {
	flags.Var(&variablesValue{list: &a.variables}, "var", "set a variable, as `NAME=VALUE` (repeatable)")
	flags.Var(&variablesValue{list: &a.variables, isFile: true}, "var-file", "set variables from `FILE` (repeatable)")
}

type variablesValue struct {
	list   *[]engine.Variable
	isFile bool
}

func (*variablesValue) Type() string { return "variable" }

// String holds no value, since one may be a secret.
func (v *variablesValue) String() string {
	var names []string
	for _, variable := range *v.list {
		names = append(names, variable.Name+variable.File)
	}
	return strings.Join(names, ",")
}

func (v *variablesValue) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	switch {
	case v.isFile && text == "":
		return errors.New("name a file")
	case v.isFile:
		*v.list = append(*v.list, engine.Variable{File: text})
	case !ok || strings.TrimSpace(name) == "":
		return errors.New("write a variable as name=value")
	default:
		*v.list = append(*v.list, engine.Variable{Name: strings.TrimSpace(name), Value: value})
	}
	return nil
}

// variablesAsTags turns each -var into a tag, which is how a daemon's client sets a variable.
func (a *app) variablesAsTags(cmd *cobra.Command) error {
	if a.connect == "" || len(a.variables) == 0 {
		return nil
	}
	flag := cmd.Flags().Lookup("tag")
	tags := map[string]string{}
	for _, variable := range a.variables {
		if variable.File != "" || flag == nil {
			return usageError(cmd, "with --connect, give -var-file and the server's variables to plangate serve")
		}
		tags[variable.Name] = variable.Value
	}
	for name, value := range tags {
		if err := flag.Value.Set(name + "=" + value); err != nil {
			return usageError(cmd, "%v", err)
		}
	}
	return nil
}

// withoutValue hides what follows the name in NAME=VALUE.
func withoutValue(assignment string) string {
	name, _, _ := strings.Cut(assignment, "=")
	return name + "=VALUE"
}
