package cli

import (
	"cmp"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine"
)

// app is one run of the program.
type app struct {
	// name is what the program was invoked as.
	name string
	// args is the command line without the program, with two dashes on long flags.
	args []string

	stdin, stdout, stderr *os.File

	dir, actor, reason, connect string
	providerLog                 string
	json, noColor, verbose      bool
	policies                    []string
	variables                   []engine.Variable
	parallelism                 int
	limits                      engine.Limits
}

// Main runs the command line, whose first word is the program, and returns the exit code.
func Main(args []string) int {
	a := &app{name: programName(args[0]), stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	line := normalize(root, args[1:])
	a.args = line.args
	a.json = line.json
	root.SetArgs(a.args)
	return a.exit(root.Execute())
}

func programName(path string) string {
	return strings.TrimSuffix(filepath.Base(path), ".exe")
}

// env reads the variable PLANGATE_name, or else PRAVO_name.
func env(name string) string {
	return cmp.Or(os.Getenv("PLANGATE_"+name), os.Getenv("PRAVO_"+name))
}

// engineOptions gathers what the flags and the environment say about the engine.
func (a *app) engineOptions() engine.Options {
	options := engine.Options{
		Root:        a.dir,
		State:       env("STATE"),
		Identity:    env("IDENTITY"),
		Home:        env("HOME"),
		PluginDir:   env("PLUGIN_DIR"),
		Record:      env("RECORD"),
		Replay:      env("REPLAY"),
		ProviderLog: a.providerLog,
		Policies:    a.policies,
		Variables:   a.variables,
		Parallelism: a.parallelism,
		Limits:      a.limits,
	}
	if a.verbose {
		options.Logger = slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}
	return options
}

// caller is the user of a command that has the state itself.
func (a *app) caller() engine.Caller {
	return engine.Caller{Actor: cmp.Or(a.actor, osUser()), Direct: true, Command: a.commandLine("--var")}
}

func osUser() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return current.Username
	}
	return cmp.Or(os.Getenv("USER"), "uid-"+strconv.Itoa(os.Getuid()))
}

// commandLine is the command as plans, locks and the log show it.
// A webhook's URL is often its secret, and so is the value in a flag that sets a variable.
func (a *app) commandLine(variableFlags ...string) string {
	words := []string{a.name}
	secretFlags := []string{"--webhook", "--notify"}
	for i, arg := range a.args {
		flag, value, hasValue := strings.Cut(arg, "=")
		switch {
		case hasValue && slices.Contains(secretFlags, flag):
			arg = flag + "=URL"
		case i > 0 && slices.Contains(secretFlags, a.args[i-1]):
			arg = "URL"
		case hasValue && slices.Contains(variableFlags, flag):
			arg = flag + "=" + withoutValue(value)
		case i > 0 && slices.Contains(variableFlags, a.args[i-1]):
			arg = withoutValue(arg)
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}
