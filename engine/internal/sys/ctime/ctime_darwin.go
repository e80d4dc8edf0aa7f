package ctime

import (
	"io/fs"
	"syscall"
	"time"
)

func of(info fs.FileInfo) (time.Time, bool) {
	status, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return time.Time{}, false
	}
	return time.Unix(status.Ctimespec.Unix()), true
}
