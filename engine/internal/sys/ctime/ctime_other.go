//go:build !linux && !darwin

package ctime

import (
	"io/fs"
	"time"
)

func of(fs.FileInfo) (time.Time, bool) { return time.Time{}, false }

func identity(fs.FileInfo) string { return "" }
