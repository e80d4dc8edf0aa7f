// Package worker runs untrusted evaluation in a child process, under a deadline and a memory limit.
//
// CUE evaluation cannot be cancelled and can exhaust memory in milliseconds, so the only bound
// that holds is a process that can be killed. The child is this same binary, started with one
// hidden argument: main, and every TestMain that needs a worker, calls Serve before anything else.
//
// The child inherits no environment beyond what the Go runtime reads, and exits when its
// standard input closes, so it never outlives its parent.
//
// A [Process] is one child. A [Pool] shares several among actors, so that one's runaway holds up no other.
package worker
