//go:build !race

package worker

import "syscall"

// capAddressSpace bounds the writable memory that the process may map.
func capAddressSpace(bytes uint64) {
	// This fails only under a tighter limit that was inherited, which then does the same job.
	_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: bytes, Max: bytes})
}
