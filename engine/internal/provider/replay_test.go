package provider

import (
	"encoding/base64"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
)

// replaying returns a pool that replays ROOT/recordings, and a launch that has only the recording to go by.
func replaying(t *testing.T, root, source string) (*Pool, Launch) {
	options := Options{Root: root, Replay: "recordings"}
	launch := describe(t, options, source, "no such binary")
	launch.Binary = func() (string, error) { return "", errors.New("a replay asked for the binary") }
	return newPool(t, options), launch
}

func TestAReplayGivesTheRecordedAnswersInOrder(t *testing.T) {
	root, pet := t.TempDir(), attrs{"length": num(4)}
	live := acquire(t, newPool(t, Options{Root: root, Record: "recordings"}), realProvider(t, "random"), nil, true)
	first, second := live.create("random_pet", pet), live.create("random_pet", pet)
	_, refusal := live.plan("random_password", Object{}, attrs{"length": num(0)})
	if version, ok := Recorded(filepath.Join(root, "recordings"), "hashicorp/random"); version != "1.0.0" || !ok {
		t.Errorf("the recorded version is %q", version)
	}

	pool, launch := replaying(t, root, "hashicorp/random")
	replay := acquire(t, pool, launch, nil, true)
	for _, want := range []Object{first, second, second} {
		wantValue(t, replay.create("random_pet", pet).Value, want.Value)
	}
	_, err := replay.plan("random_password", Object{}, attrs{"length": num(0)})
	wantFailure(t, err, refusal.Error())

	_, err = replay.plan("random_pet", Object{}, attrs{"length": num(3)})
	wantFailure(t, err, "PlanResourceChange random_pet: no recording for this request (replaying from "+filepath.Join("recordings", "random")+")")
	if pool.Running() != 0 {
		t.Error("a replay runs a provider")
	}

	again := acquire(t, newPool(t, Options{Root: root, Record: "recordings"}), realProvider(t, "random"), nil, true).create("random_pet", pet)
	pool, launch = replaying(t, root, "hashicorp/random")
	wantValue(t, acquire(t, pool, launch, nil, true).create("random_pet", pet).Value, again.Value)
}

// recorded returns the text of a recording with its binary values decoded, and checks its modes.
func recorded(t *testing.T, dir string) string {
	var all strings.Builder
	check(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		check(t, err)
		if want := map[bool]fs.FileMode{true: 0o700, false: 0o600}[info.IsDir()]; info.Mode().Perm() != want && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o", path, info.Mode().Perm())
		}
		text, _ := os.ReadFile(path) // a directory has none
		all.Write(text)
		for _, word := range regexp.MustCompile(`[A-Za-z0-9+/=]{8,}`).FindAllString(string(text), -1) {
			decoded, _ := base64.StdEncoding.DecodeString(word)
			all.Write(decoded)
		}
		return nil
	}))
	return all.String()
}

func TestCredentialsAreNeitherRecordedNorNeeded(t *testing.T) {
	root := t.TempDir()
	run := func(pool *Pool, launch Launch, credential string) cty.Value {
		p := acquire(t, pool, launch, attrs{"label": str("east"), "token": str(credential)}, true)
		_, finish, err := p.Open(t.Context(), "test_lease", p.config(schema.Ephemeral, "test_lease", attrs{"name": str("l"), "renew_ms": num(1)}))
		check(t, err)
		defer func() { check(t, finish()) }()
		return p.create(thing, attrs{"name": str("x"), "value": str("in an answer"), "password": str(credential)}).Value
	}
	b := newBench(t, Options{Root: root, Record: "recordings"})
	want := run(b.pool, b.launch, "hunter2-credential")
	if text := recorded(t, filepath.Join(root, "recordings")); strings.Contains(text, "hunter2") || !strings.Contains(text, "in an answer") {
		t.Error("the recording should hold the answers and no credential")
	}

	pool, launch := replaying(t, root, "plangate/test")
	wantValue(t, run(pool, launch, "another"), want)
	_, err := pool.Acquire(t.Context(), launch, fill(launch.Schema.Config, attrs{"label": str("west")}))
	wantFailure(t, err, "ValidateProviderConfig: no recording for this request")
}

func TestProtocol5DoesNotEchoItsConfigurationIntoARecording(t *testing.T) {
	root := t.TempDir()
	config := attrs{"host": str("127.0.0.1"), "password": str("hunter2-credential")}
	acquire(t, newPool(t, Options{Root: root, Record: "recordings"}), realProvider(t, "postgresql"), config, false)
	if strings.Contains(recorded(t, filepath.Join(root, "recordings")), "hunter2") {
		t.Error("the recording holds the password")
	}
}

func TestARecordingThatDoesNotFitIsRefused(t *testing.T) {
	root := t.TempDir()
	describe(t, Options{Root: root, Record: "recordings"}, "plangate/builtin", "")
	replay := func(source, version string) error {
		_, err := Describe(t.Context(), Options{Root: root, Replay: "recordings"}, source, version, "")
		return err
	}
	wantFailure(t, replay("acme/other", "1.0.0"), "no recording of provider acme/other")
	wantFailure(t, replay("acme/builtin", "1.0.0"), "holds the recording of plangate/builtin")
	wantFailure(t, replay("plangate/builtin", "2.0.0"), "recorded at version 1.0.0, and version 2.0.0 is in use")
	for text, want := range map[string]string{`{"format": 2}`: "has format 2", `{"form`: "provider.json is damaged"} {
		check(t, os.WriteFile(filepath.Join(root, "recordings", "builtin", "provider.json"), []byte(text), 0o600))
		wantFailure(t, replay("plangate/builtin", "1.0.0"), want)
	}
}

func TestAnApplyThatCannotBeRecordedKeepsItsResult(t *testing.T) {
	root := t.TempDir()
	p, set := newBench(t, Options{Root: root, Record: "recordings"}).acquire("a", true), attrs{"name": str("x")}
	planned, err := p.plan(thing, Object{}, set)
	check(t, err)
	check(t, os.RemoveAll(filepath.Join(root, "recordings")))
	applied, err := p.Apply(thing, cty.NilVal, planned.Object, p.config(schema.Resource, thing, set))
	check(t, err)
	if applied.Value.IsNull() || len(applied.Warnings) != 1 {
		t.Errorf("the outcome is %#v", applied)
	}
	_, err = p.plan(thing, Object{}, set)
	wantFailure(t, err, "recording provider plangate/test in ")
}
