package versions

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

func TestTheBaseIsTheTextThatWasLastReadOrApplied(t *testing.T) {
	var memory Memory
	mine := Copy{Actor: "ann", Connection: "1", Path: "main.cue"}
	wantBase := func(of Copy, want string) {
		t.Helper()
		base, err := memory.Base(of, func(planID string) (bool, error) { return planID == "applied", nil })
		got := "none"
		if base != nil {
			got = *base.Text
		}
		if err != nil || got != want {
			t.Fatalf("the base is %q (%v), want %q", got, err, want)
		}
	}

	memory.NoteRead(mine, snapshot.Hash([]byte("read")), "read")
	wantBase(Copy{Actor: "ann", Connection: "2", Path: "main.cue"}, "none")
	memory.NoteSent(mine, "waiting", new("only proposed"))
	wantBase(mine, "read")

	memory.NoteSent(mine, "applied", new("written"))
	for i := range mostSent + 2 {
		wantBase(mine, "written")
		memory.NoteSent(mine, fmt.Sprint("waiting-", i), new("only proposed"))
	}

	memory.NoteRead(mine, snapshot.Hash([]byte("read again")), "read again")
	wantBase(mine, "read again")
}
