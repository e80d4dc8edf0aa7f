//go:build linux

package main_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

// withIdentity returns the estate as a user with that key file has it.
func (e *estate) withIdentity(file string) *estate {
	other := *e
	other.env = append(slices.Clone(e.env), "PLANGATE_IDENTITY="+file)
	return &other
}

func TestAServerDoesNotStartWithoutTheKeyOfItsState(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	key := enginetest.NewAgeKey(t)
	e.run("state", "encrypt", "--recipient", key.Public)
	for identity, problem := range map[string]string{
		"":                                 "is encrypted, and PLANGATE_IDENTITY is not set",
		enginetest.NewAgeKey(t).File:       "is encrypted, and no key in",
		filepath.Join(e.dir, "absent.key"): "absent.key cannot be read",
	} {
		for _, line := range []string{"mcp", "serve --stdio", "serve --http 127.0.0.1:0"} {
			wantExit(t, e.withIdentity(identity).command(strings.Fields(line)...), 1, problem)
		}
	}
	e.withIdentity(key.File).startMCP().ok("locks", nil)
}

func TestHealthSaysWhenTheStateIsEncryptedUnderTheDaemon(t *testing.T) {
	t.Parallel()
	for name, env := range map[string][]string{
		"bbolt":    nil,
		"postgres": {"PLANGATE_STATE=" + enginetest.Postgres(t).URL},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, quickstart(t), env...)
			own := enginetest.NewAgeKey(t)
			daemon := e.withIdentity(own.File).startDaemon()
			awaitHealth := func(wantedStatus int, words string) {
				t.Helper()
				eventually(t, "/healthz says "+words, func() bool {
					status, answer := daemon.request(http.MethodGet, "/healthz", "")
					return status == wantedStatus && strings.Contains(string(answer), words)
				})
			}
			awaitHealth(http.StatusOK, "ok")

			next := enginetest.NewAgeKey(t)
			e.run("state", "encrypt", "--recipient", next.Public)
			awaitHealth(http.StatusServiceUnavailable, "the state is encrypted")
			eventually(t, "the log names the recipient", func() bool {
				return strings.Contains(daemon.logs.String(), next.Public)
			})

			check(t, os.Rename(next.File, own.File))
			awaitHealth(http.StatusOK, "ok")
		})
	}
}
