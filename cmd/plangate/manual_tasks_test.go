//go:build linux

package main_test

import (
	"testing"

	"github.com/plangate/plangate/engine/enginetest"
)

func TestTheTasksOfTheManualPrintWhatTheyShow(t *testing.T) {
	t.Parallel()
	pages := []string{"getting-started", "agents", "approving", "writing-a-policy", "recovering", "language"}
	for _, page := range pages {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			followPage(t, "docs/"+page+".md", t.TempDir())
		})
	}
	t.Run("existing-estate", func(t *testing.T) {
		t.Parallel()
		root, env := pagesEnv(t)
		followPage(t, "docs/existing-estate.md", root, env...)
	})
	t.Run("team", func(t *testing.T) {
		t.Parallel()
		followPage(t, "docs/team.md", t.TempDir(), "DATABASE_URL="+enginetest.Postgres(t).URL)
	})
}
