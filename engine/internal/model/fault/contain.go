package fault

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// NewBug returns an internal error, for what should be impossible. It formats as New does.
func NewBug(format string, args ...any) *Error {
	return New(Internal, "Report this as a bug in plangate, with this message.", format, args...)
}

// Contain turns a panic into an internal error, so that a bug in one call does not end the others.
// The error says where, and never what: the panic's value may hold a secret.
func Contain(work func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = NewBug("internal error at %s", panicSite())
		}
	}()
	return work()
}

// panicSite names the innermost calls that led to the panic being recovered, such as "a.f:12 < a.g:30".
func panicSite() string {
	const skipped = 4 // runtime.Callers, panicSite, the deferred function and the runtime's panic.
	var callers [12]uintptr
	count := runtime.Callers(skipped, callers[:])
	frames := runtime.CallersFrames(callers[:count])
	var places []string
	for {
		frame, more := frames.Next()
		places = append(places, fmt.Sprintf("%s:%d", path.Base(frame.Function), frame.Line))
		if !more {
			return strings.Join(places, " < ")
		}
	}
}
