// Package cli is the command line: it reads flags and the environment, calls the engine or
// a daemon, and has package render print the result.
//
// Data goes to standard output and progress to standard error. A command returns an error,
// which [Main] prints and turns into the exit code.
package cli
