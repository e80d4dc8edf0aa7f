package world

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// World is the path of the directory.
type World string

// Entry is a line of the ledger.
type Entry struct {
	Op    string `json:"op"`
	Name  string `json:"name"`
	ID    string `json:"id,omitempty"`
	Value string `json:"value,omitempty"`
	// Private and Identity are the private bytes and the identity's id that came with the request.
	Private  string `json:"private,omitempty"`
	Identity string `json:"identity,omitempty"`
	// Label and PID tell which provider instance and process wrote the entry.
	Label string `json:"label,omitempty"`
	PID   int    `json:"pid"`
}

// Object is a stored test_thing.
type Object struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Key      *string `json:"key"`
	Value    *string `json:"value"`
	Secret   *string `json:"secret"`
	Password *string `json:"password"`
	Size     int64   `json:"size"`
	Serial   int64   `json:"serial"`
	Parent   string  `json:"parent,omitempty"`
}

func (w World) path(parts ...string) string { return filepath.Join(string(w), filepath.Join(parts...)) }

// Append adds an entry to the ledger in one write, so that several processes can share it.
func (w World) Append(entry Entry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(string(w), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(w.path("ledger.jsonl"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// Ledger returns the entries of the given operations, or of all, oldest first.
func (w World) Ledger(ops ...string) ([]Entry, error) {
	data, err := os.ReadFile(w.path("ledger.jsonl"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var entries []Entry
	for line := range bytes.Lines(data) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // still being written
		}
		var entry Entry
		if err := json.Unmarshal(line, &entry); err != nil {
			return nil, err
		}
		if len(ops) == 0 || slices.Contains(ops, entry.Op) {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// Await returns once the ledger has an entry with that operation and name.
func (w World) Await(ctx context.Context, op, name string) error {
	return poll(ctx, func() (bool, error) {
		entries, err := w.Ledger(op)
		return slices.ContainsFunc(entries, func(e Entry) bool { return e.Name == name }), err
	})
}

// Get returns a stored object, or nil if there is none.
func (w World) Get(id string) (*Object, error) {
	data, err := os.ReadFile(w.path("objects", id+".json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var object Object
	return &object, json.Unmarshal(data, &object)
}

// Objects returns the stored objects in the order of their ids.
func (w World) Objects() ([]Object, error) {
	files, err := os.ReadDir(w.path("objects"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var objects []Object
	for _, file := range files {
		object, err := w.Get(strings.TrimSuffix(file.Name(), ".json"))
		if err != nil {
			return nil, err
		}
		if object != nil {
			objects = append(objects, *object)
		}
	}
	return objects, nil
}

// Put stores an object.
func (w World) Put(object Object) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return w.write("objects", object.ID+".json", data)
}

// Remove deletes an object, if it exists.
func (w World) Remove(id string) error { return os.RemoveAll(w.path("objects", id+".json")) }

// RemoveChildren deletes the objects whose parent has that name, and theirs in turn.
func (w World) RemoveChildren(name string) error {
	objects, err := w.Objects()
	for _, object := range objects {
		if object.Parent == name {
			err = errors.Join(err, w.Remove(object.ID), w.RemoveChildren(object.Name))
		}
	}
	return err
}

// SetFaults replaces the faults of a name.
func (w World) SetFaults(name string, faults ...string) error {
	return w.write("faults", name, []byte(strings.Join(faults, "\n")))
}

// Faults returns the faults of a name.
func (w World) Faults(name string) []string {
	data, _ := os.ReadFile(w.path("faults", name)) // no file, no faults
	return strings.Fields(string(data))
}

// OpenGate lets the operations of a name that wait go on, now and later.
func (w World) OpenGate(name string) error { return w.write("gates", name, nil) }

// AwaitGate returns once the gate of a name is open.
func (w World) AwaitGate(ctx context.Context, name string) error {
	return poll(ctx, func() (bool, error) {
		_, err := os.Stat(w.path("gates", name))
		return err == nil, nil
	})
}

// write makes a whole file appear at once.
func (w World) write(dir, name string, data []byte) error {
	if err := os.MkdirAll(w.path(dir), 0o700); err != nil {
		return err
	}
	temp := w.path(".partial-" + rand.Text())
	if err := os.WriteFile(temp, data, 0o600); err != nil {
		return err
	}
	return os.Rename(temp, w.path(dir, name))
}

func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped while waiting: %w", ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
}
