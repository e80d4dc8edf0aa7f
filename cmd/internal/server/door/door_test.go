package door

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestIDAndMethodAreFoundBeyondTheLimit(t *testing.T) {
	for text, want := range map[string]string{
		`{"id": 7, "method": "plan"}`:                                            `7 plan`,
		`{"params": {"id": 1, "method": "x", "s": "\"id\":2,}\\"}, "id": "a b"}`: `"a b" `,
		`{"method": "$/cancelRequest", "params": {"id": 3}}`:                     ` $/cancelRequest`,
		`{"id": {"id": 1}, "method": 5}`:                                         ` `,
		`{"id": null}`:                                                           ` `,
		`[{"id": 1, "method": "plan"}]`:                                          ` `,
		`{"id": "` + strings.Repeat("x", 2*maxToken) + `"}`:                      ` `,
	} {
		message, err := ReadMessage(strings.NewReader(text), 4)
		got := fmt.Sprintf("%s %s", message.ID(), message.Method())
		if err != nil || got != want || len(message.Data) != 5 {
			t.Errorf("%.80s: got %q with %d bytes kept (%v), want %q", text, got, len(message.Data), err, want)
		}
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	front := &Front{MaxCalls: 1, Logger: slog.New(slog.DiscardHandler)}
	for range 2 {
		_, failure := front.Call(t.Context(),
			func(context.Context, engine.Caller, string, json.RawMessage) (json.RawMessage, error) {
				panic("hunter2")
			}, engine.Caller{Actor: "a"}, "plan", nil)
		if failure == nil || failure.Message != "plangate met an internal error in plan" {
			t.Fatalf("got %v", failure)
		}
	}
}

func TestAClientsNameBecomesAPlainActor(t *testing.T) {
	for client, want := range map[string]string{
		"Visual Studio Code": "visual-studio-code",
		"":                   "client",
		"../\x1b[2J":         "..-2j",
	} {
		if got := new(Front).AgentName(client); got != fmt.Sprintf("agent:%s-%d", want, os.Getpid()) {
			t.Errorf("%q: got %q", client, got)
		}
	}
}
