package bolt

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// withCause restores the cause of a write that found no room. When its file cannot grow,
// bbolt gives only the system's text, as in "file resize error: truncate state.db: file too large".
func withCause(err error) error {
	if err == nil {
		return nil
	}
	for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		start, found := strings.CutSuffix(err.Error(), cause.Error())
		if found && !errors.Is(err, cause) {
			return fmt.Errorf("%s%w", start, cause)
		}
	}
	return err
}
