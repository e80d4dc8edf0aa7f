package ctime

import (
	"fmt"
	"io/fs"
	"os"
	"time"
)

// Of returns the change time. Where the system has none, it returns the modification time and false.
func Of(info fs.FileInfo) (time.Time, bool) {
	if changed, known := of(info); known {
		return changed, true
	}
	return info.ModTime(), false
}

// Same reports whether two looks at a path saw one file with the same size and times.
func Same(a, b fs.FileInfo) bool {
	changedA, _ := Of(a)
	changedB, _ := Of(b)
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && changedA.Equal(changedB)
}

// Stamp spells what Same compares, for another process to compare. It reports false without a change time.
func Stamp(info fs.FileInfo) (string, bool) {
	changed, known := of(info)
	return fmt.Sprint(identity(info), " ", info.Size(), info.ModTime().UnixNano(), changed.UnixNano()), known
}

// Settled reports whether a file was old enough at that moment for its next write to get another time.
// A second write within one tick of the file system's clock leaves the same times.
func Settled(info fs.FileInfo, at time.Time) bool {
	changed, _ := Of(info)
	tick := 50 * time.Millisecond
	if changed.Nanosecond() == 0 {
		tick = 2 * time.Second // The file system keeps only seconds.
	}
	return at.Sub(changed) > tick
}
