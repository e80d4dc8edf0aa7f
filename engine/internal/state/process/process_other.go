//go:build !linux && !darwin && !windows

package process

// Nothing is known on this system, so the fate of every process is Unknown.
func system() ID { return ID{} }

func started(int) (start string, running bool) { return "", true }
