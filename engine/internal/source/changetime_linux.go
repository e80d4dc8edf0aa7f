package source

import (
	"io/fs"
	"syscall"
	"time"
)

func changeTime(info fs.FileInfo) (time.Time, bool) {
	status, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return time.Time{}, false
	}
	return time.Unix(status.Ctim.Unix()), true
}
