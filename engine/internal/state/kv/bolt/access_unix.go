//go:build unix

package bolt

import (
	"os"
	"syscall"
)

// copyAccess gives a new file the owner and mode of the one that it replaces.
// Otherwise a command run under sudo would lock the daemon out of its own state.
func copyAccess(to, from string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && os.Chown(to, int(stat.Uid), int(stat.Gid)) != nil {
		// Only root can give a file away. A member of the group that shares the state can keep the group.
		_ = os.Chown(to, -1, int(stat.Gid))
	}
	return os.Chmod(to, info.Mode().Perm())
}
