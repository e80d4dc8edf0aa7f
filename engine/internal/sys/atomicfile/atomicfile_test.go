package atomicfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWriteReplacesAFileAndLeavesNoDraft(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	for _, text := range []string{"the first text", "second"} {
		if err := Write(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != text {
			t.Fatalf("read %q, %v, want %q", got, err, text)
		}
	}
	if err := os.Mkdir(filepath.Join(dir, "folder"), 0o700); err != nil {
		t.Fatal(err)
	}
	if Write(filepath.Join(dir, "folder"), nil, 0o600) == nil {
		t.Error("a folder was replaced")
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != 2 {
		t.Errorf("the directory holds %v, %v, want the file and the folder", entries, err)
	}
}

func TestWriteInStaysInItsRoot(t *testing.T) {
	inner := filepath.Join(t.TempDir(), "inner")
	if err := os.Mkdir(inner, 0o700); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(inner)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	if err := WriteIn(root, "file", nil, 0o600); err != nil {
		t.Error(err)
	}
	if WriteIn(root, "../file", nil, 0o600) == nil {
		t.Error("a file was written outside the root")
	}
}
