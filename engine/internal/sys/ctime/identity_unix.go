//go:build linux || darwin

package ctime

import (
	"fmt"
	"io/fs"
	"syscall"
)

// identity names a file's device and inode.
func identity(info fs.FileInfo) string {
	status, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return ""
	}
	return fmt.Sprint(status.Dev, status.Ino)
}
