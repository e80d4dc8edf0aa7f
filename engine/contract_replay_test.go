package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/engine"
)

func TestFreshCloneInitialisesAndPlansFromARecording(t *testing.T) {
	t.Parallel()
	const source = `extra: $random.#Resource.random_pet & {length: int}
note: $local.#Resource.local_file & {filename: "note.txt", content: extra.id}
extra: length: `
	providers, recordings := []string{"random", "local"}, t.TempDir()
	newEstate(t, providers, source+"2", func(o *engine.Options) { o.Record = recordings }).expect("create extra", "create note")

	clone := newEstate(t, providers, source+"2", func(o *engine.Options) { o.Replay, o.PluginDir = recordings, t.TempDir() })
	clone.expect("create extra", "create note")
	if stored, _ := os.ReadDir(clone.options.Home); len(stored) > 0 || clone.Load().Providers > 0 {
		t.Errorf("the provider store holds %v, and the load is %+v", stored, clone.Load())
	}

	clone.source(source + "3")
	clone.failPlan("extra: planning: PlanResourceChange random_pet: no recording for this request (replaying from " + filepath.Join(recordings, "random") + ")")
}
