package install

import (
	"io/fs"
	"time"

	"github.com/plangate/plangate/engine/internal/sys/ctime"
)

// sameFile reports whether two looks at a path, either of which may have found nothing, saw the same content.
func sameFile(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return ctime.Same(a, b)
}

// settled reports whether a file is old enough for its next edit to get another timestamp.
func settled(info fs.FileInfo) bool {
	return info == nil || ctime.Settled(info, time.Now())
}
