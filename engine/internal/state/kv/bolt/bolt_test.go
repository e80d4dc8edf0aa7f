package bolt

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/plangate/plangate/engine/internal/state/kv"
)

const filledKeys = 300

func filled(t *testing.T) (store kv.DB, path string, content []byte) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "state")
	store, err := Open(t.Context(), dir, true, nil)
	if err != nil {
		t.Fatal(err)
	}
	err = store.Update(t.Context(), func(kv.Reader) (pairs []kv.Pair, _ error) {
		for i := range filledKeys {
			pairs = append(pairs, kv.Pair{Key: fmt.Sprintf("key%03d", i), Value: bytes.Repeat([]byte("value"), 20)})
		}
		return pairs, nil
	})
	path = filepath.Join(dir, fileName)
	content, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return store, path, content
}

func scanAndWrite(r kv.Reader) ([]kv.Pair, error) {
	_, err := r.Scan(kv.Range{})
	return []kv.Pair{{Key: "new", Value: []byte("value")}}, err
}

func TestDamageIsReportedAndTheFileLeftAlone(t *testing.T) {
	metaPages := 2 * os.Getpagesize()
	for name, damage := range map[string]func([]byte) []byte{
		"emptied":         func([]byte) []byte { return nil },
		"another file":    func([]byte) []byte { return []byte(`{"version": 4}`) },
		"cut short":       func(b []byte) []byte { return b[:metaPages+os.Getpagesize()] },
		"meta pages lost": func(b []byte) []byte { clear(b[:metaPages]); return b },
		"data pages lost": func(b []byte) []byte { clear(b[metaPages:]); return b },
		"noise":           func(b []byte) []byte { _, _ = rand.NewChaCha8([32]byte{}).Read(b[metaPages:]); return b },
		"a value changed": func(b []byte) []byte { return bytes.Replace(b, []byte("valuevalue"), []byte("valueVALUE"), 1) },
		"a key changed":   func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("key150"), []byte("\xffey150")) },
	} {
		t.Run(name, func(t *testing.T) {
			store, path, content := filled(t)
			content = damage(content)
			if err := os.WriteFile(path, content, 0o600); err != nil {
				t.Fatal(err)
			}
			for range 2 { // The first failure must leave no lock behind.
				viewErr := store.View(t.Context(), func(r kv.Reader) error { _, err := scanAndWrite(r); return err })
				if err := store.Update(t.Context(), scanAndWrite); !errors.Is(err, kv.ErrDamaged) || !errors.Is(viewErr, kv.ErrDamaged) {
					t.Fatalf("Update gave %v, and View %v", err, viewErr)
				}
			}
			if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
				t.Error("the damaged file was written to")
			}
		})
	}
}

func TestADeletedStoreIsNotMadeAgain(t *testing.T) {
	store, path, _ := filled(t)
	for _, removed := range []string{path, filepath.Dir(path)} {
		if err := os.RemoveAll(removed); err != nil {
			t.Fatal(err)
		}
		if err := store.Update(t.Context(), scanAndWrite); !errors.Is(err, kv.ErrMissing) {
			t.Errorf("without %s, Update gave %v", removed, err)
		}
		if _, err := os.Stat(removed); err == nil {
			t.Errorf("%s was made again", removed)
		}
	}
}

func TestOnlyTheOwnerCanReadTheFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		return // Files there have no mode bits.
	}
	_, path, _ := filled(t)
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*"))
	for _, file := range append(files, filepath.Dir(path)) {
		if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
}
