//go:build !linux && !darwin

package source

import (
	"io/fs"
	"time"
)

// changeTime is not known here, so every read opens every file.
func changeTime(fs.FileInfo) (time.Time, bool) { return time.Time{}, false }
