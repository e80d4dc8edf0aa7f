// Package cli is the command line: it reads flags and the environment, calls the engine or
// a daemon, and has package render print the result.
//
// Data goes to standard output and progress to standard error. A command returns an error,
// which [Main] prints and turns into the exit code.
//
// A command is in the file of its name: plan.go, or state_backup.go for "state backup". A group of
// short commands, such as token, shares one file. root.go lists them all. The other files are shared:
//
//   - app.go, session.go, connect.go: one run, and its engine or daemon
//   - args.go, flags.go, flag_values.go, variables.go, files.go, plan_name.go: what the user wrote
//   - print.go, progress.go, terminal.go, interrupts.go, exit.go: what the user sees and answers
//   - ruling.go: signing, for approve and reject
//   - server_flags.go, server_lifetime.go, server_relay.go: for mcp, serve and ui
package cli
