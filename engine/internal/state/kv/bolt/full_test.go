package bolt

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
)

func TestAFileThatCannotGrowKeepsItsCause(t *testing.T) {
	for _, cause := range []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		flat := fmt.Errorf("file resize error: truncate state.db: %s", cause.Error())
		if got := withCause(flat); !errors.Is(got, cause) || got.Error() != flat.Error() {
			t.Errorf("%q becomes %q, without its cause or in other words", flat, got)
		}
	}
}
