//go:build !linux || race

package worker

// capAddressSpace does nothing where the kernel has no such limit, or where
// the race detector maps terabytes: there the guard's measurements stand alone.
func capAddressSpace(uint64) {}
