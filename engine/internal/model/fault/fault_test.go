package fault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
)

func TestErrorsKeepTheirCause(t *testing.T) {
	wrapped := New(StateError, "Try again.", "opening: %w", fs.ErrPermission)
	tests := []struct {
		err   *Error
		name  Name
		cause error
	}{
		{wrapped, StateError, fs.ErrPermission},
		{wrapped.With(Details{Addr: "a"}), StateError, fs.ErrPermission},
		{From(fmt.Errorf("outer: %w", wrapped), NotFound), StateError, fs.ErrPermission},
		{From(fs.ErrClosed, NotFound), NotFound, fs.ErrClosed},
		{From(context.Canceled, NotFound), Interrupted, context.Canceled},
	}
	for _, test := range tests {
		if !Is(test.err, test.name) || !errors.Is(test.err, test.cause) {
			t.Errorf("%q is %s; want %s caused by %q", test.err, test.err.Name, test.name, test.cause)
		}
	}
}

func TestTheCauseIsNotSerialised(t *testing.T) {
	data, err := json.Marshal(From(fmt.Errorf("hunter2: %w", context.Canceled), NotFound))
	if err != nil || strings.Contains(string(data), "hunter2") {
		t.Errorf("got %s, %v", data, err)
	}
}

func TestContainSaysWhereAndNeverWhat(t *testing.T) {
	failure := From(Contain(func() error { panic("hunter2") }), NotFound)
	if failure.Name != Internal || failure.Code != 1 {
		t.Errorf("got %s, code %d", failure.Name, failure.Code)
	}
	if !strings.Contains(failure.Message, "at fault."+t.Name()) || strings.Contains(failure.Message, "hunter2") {
		t.Errorf("got %q", failure.Message)
	}
}
