// Package limits says what a tool caller may not make planning do, and what its proposed files may not change.
//
// Planning runs providers' code, with the server's credentials, before any human has seen the plan.
// A policy's permit lifts a limit.
package limits
