package filelock_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine/internal/sys/filelock"
)

func TestAWaitThatIsGivenUpKeepsNobodyOut(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", ".lock")
	unlock, err := filelock.Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	impatient, giveUp := context.WithCancel(t.Context())
	giveUp()
	if _, err := filelock.Lock(impatient, path); !errors.Is(err, context.Canceled) {
		t.Fatalf("a second lock gave %v", err)
	}
	unlock()
	unlock, err = filelock.Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	unlock()
}
