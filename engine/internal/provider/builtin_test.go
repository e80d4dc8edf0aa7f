package provider

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func builtinIn(t *testing.T, options Options) client {
	t.Helper()
	return acquire(t, newPool(t, options), launchOf(t, "plangate/builtin", ""), nil, true)
}

func wantFile(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	info, err := os.Stat(path)
	check(t, err)
	if string(data) != text || runtime.GOOS != "windows" && info.Mode().Perm() != mode {
		t.Errorf("%s holds %q with mode %o, want %q with mode %o", path, data, info.Mode().Perm(), text, mode)
	}
}

func TestBuiltinFileIsUpdatedInPlaceAndDrifts(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "out", "a.txt")
	p := builtinIn(t, Options{Root: root})
	file := p.create("builtin_file", attrs{"path": str("./out/a.txt"), "content": str("abc")})
	wantFile(t, path, "abc", 0o644)
	wantValue(t, file.Value.GetAttr("id"), str("out/a.txt"))
	wantValue(t, file.Value.GetAttr("sha256"), str("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"))

	private := attrs{"path": str("out/a.txt"), "content": str("two"), "mode": str("600")}
	planned, err := p.plan("builtin_file", file, private)
	check(t, err)
	moved, err := p.plan("builtin_file", file, attrs{"path": str("b.txt"), "content": str("abc")})
	check(t, err)
	if len(planned.RequiresReplace) != 0 || len(moved.RequiresReplace) != 1 {
		t.Errorf("new text requires replacing %v, and a new path %v", planned.RequiresReplace, moved.RequiresReplace)
	}
	updated, err := p.change("builtin_file", file, private)
	check(t, err)
	wantFile(t, path, "two", 0o600)
	wantValue(t, p.read("builtin_file", updated.Object).Value, updated.Value)

	check(t, os.WriteFile(path, []byte("by hand \xff"), 0o600))
	check(t, os.Chmod(path, 0o640))
	drifted := p.read("builtin_file", updated.Object)
	wantValue(t, drifted.Value.GetAttr("content"), str("by hand \uFFFD"))
	if runtime.GOOS != "windows" {
		wantValue(t, drifted.Value.GetAttr("mode"), str("0640"))
	}

	for range 2 {
		_, err = p.destroy("builtin_file", drifted)
		check(t, err)
	}
	if !p.read("builtin_file", drifted).Value.IsNull() {
		t.Error("the file is still there")
	}
}

func TestBuiltinFileAdoptsButNeverOverwrites(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "notes.txt")
	check(t, os.WriteFile(path, []byte("mine"), 0o600))
	p := builtinIn(t, Options{Root: root})
	applied, err := p.change("builtin_file", Object{}, attrs{"path": str("notes.txt"), "content": str("theirs")})
	wantFailure(t, err, `import it by the id "notes.txt"`)
	if !applied.Answered || !applied.Value.IsNull() {
		t.Errorf("the refusal came with %#v", applied)
	}
	wantFile(t, path, "mine", 0o600)

	imported, err := p.Import(t.Context(), "builtin_file", "notes.txt")
	check(t, err)
	wantValue(t, p.read("builtin_file", imported).Value, p.create("builtin_file", attrs{"path": str("notes.txt"), "content": str("mine")}).Value)
}

func TestBuiltinFileStaysInsideTheRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	check(t, os.Mkdir(filepath.Join(root, "cue.mod"), 0o700))
	check(t, os.Symlink(outside, filepath.Join(root, "out")))
	check(t, os.Symlink("cue.mod", filepath.Join(root, "in")))
	check(t, os.Symlink("main.cue", filepath.Join(root, "alias")))
	check(t, os.Symlink(root, filepath.Join(outside, "back")))
	check(t, os.Mkdir(filepath.Join(root, "dir"), 0o700))
	p := builtinIn(t, Options{Root: root, Protected: []string{"var/state", filepath.Join(outside, "back", "other")}})
	for why, paths := range map[string][]string{
		"does not name a file inside the root": {"", ".", "../x", "a/../../x", filepath.Join(outside, "x"), "a/"},
		"part of the specification": {
			"main.cue", "sub/X.CUE", "cue.mod/x", "a/../cue.mod/x", ".plangate/state.db", "plangate.lock.json",
			".git/config", "var/state", "VAR/state/db", "other/db",
		},
		"symbolic link":      {"out/x", "in/x", "alias"},
		"not a regular file": {"dir"},
	} {
		for _, path := range paths {
			set := attrs{"path": str(path), "content": str("x")}
			_, err := p.plan("builtin_file", Object{}, set)
			wantFailure(t, err, "path: ", why)
			imported, err := p.Import(t.Context(), "builtin_file", path)
			check(t, err)
			_, err = p.Read(t.Context(), "builtin_file", imported)
			wantFailure(t, err, why)
		}
	}
	p.create("builtin_file", attrs{"path": str("var/state.txt"), "content": str("x")})

	file := p.create("builtin_file", attrs{"path": str("later/x"), "content": str("x")})
	check(t, os.Rename(filepath.Join(root, "later"), filepath.Join(outside, "later")))
	check(t, os.Symlink(filepath.Join(outside, "later"), filepath.Join(root, "later")))
	_, err := p.destroy("builtin_file", file)
	wantFailure(t, err, "symbolic link")
	wantFile(t, filepath.Join(outside, "later", "x"), "x", 0o644)
}

func TestBuiltinIDIsDrawnOnce(t *testing.T) {
	p := builtinIn(t, Options{})
	id := p.create("builtin_id", nil)
	digits := id.Value.GetAttr("hex").AsString()
	if len(digits) != 16 || p.create("builtin_id", nil).Value.RawEquals(id.Value) {
		t.Errorf("drew %q", digits)
	}
	same, err := p.plan("builtin_id", id, nil)
	check(t, err)
	wantValue(t, same.Value, id.Value)
	imported, err := p.Import(t.Context(), "builtin_id", digits)
	check(t, err)
	wantValue(t, imported.Value, id.Value)

	for name, value := range (attrs{"bytes": num(4), "keepers": cty.MapVal(attrs{"a": str("b")})}) {
		planned, err := p.plan("builtin_id", id, attrs{name: value})
		check(t, err)
		if len(planned.RequiresReplace) != 1 || planned.Value.GetAttr("id").IsKnown() {
			t.Errorf("a change to %s plans %#v", name, planned)
		}
	}
	for _, size := range []cty.Value{num(0), num(65), cty.NumberFloatVal(1.5)} {
		_, err = p.plan("builtin_id", Object{}, attrs{"bytes": size})
		wantFailure(t, err, "bytes: must be a whole number from 1 to 64")
	}
	_, err = p.Import(t.Context(), "builtin_id", "xyz")
	wantFailure(t, err, "hexadecimal")
}

func TestBuiltinValueHoldsAnyType(t *testing.T) {
	p := builtinIn(t, Options{})
	first := p.create("builtin_value", attrs{"input": str("a")})
	input := cty.ObjectVal(attrs{"n": cty.TupleVal([]cty.Value{num(7227701560655103597), cty.True})})
	second, err := p.change("builtin_value", first, attrs{"input": input})
	check(t, err)
	upgraded, err := p.Upgrade(t.Context(), "builtin_value", p.stored("builtin_value", second.Object))
	check(t, err)
	wantValue(t, upgraded.Value.GetAttr("output"), input)
	wantValue(t, upgraded.Value.GetAttr("id"), first.Value.GetAttr("id"))

	planned, err := p.plan("builtin_value", upgraded, attrs{"input": cty.DynamicVal})
	check(t, err)
	wantValue(t, planned.Value.GetAttr("output"), cty.DynamicVal)
}
