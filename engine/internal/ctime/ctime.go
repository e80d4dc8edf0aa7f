// Package ctime reads a file's change time, which moves on every write, even one that restores the modification time.
package ctime

import (
	"io/fs"
	"time"
)

// Of returns the change time. Where the system has none, it returns the modification time and false.
func Of(info fs.FileInfo) (time.Time, bool) {
	if changed, known := of(info); known {
		return changed, true
	}
	return info.ModTime(), false
}
