package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/plangate/plangate/engine"
)

// specification holds the arguments that say what is evaluated.
type specification struct {
	Tags  tags  `json:"tags,omitempty" jsonschema:"Values for @tag(name) attributes, or for a .tf root's variables."`
	Edits edits `json:"edits,omitempty" jsonschema:"Changes that are not on disk. Each puts new in place of old, which must occur exactly once in the file at path."`
	Files files `json:"files,omitempty" jsonschema:"New or rewritten files: a path relative to the root, mapped to its whole text, or to null to remove it."`
	Base  tags  `json:"base,omitempty" jsonschema:"For files: a path mapped to the hash that your text was made from. Default: the version you last read with source."`
}

func (s specification) inputs() engine.Inputs {
	return engine.Inputs{Tags: s.Tags, Edits: s.Edits, Files: s.Files, Base: s.Base}
}

// files maps paths to their proposed text, or to nil for a removal.
type files map[string]*string

func (f *files) decode(value json.RawMessage) error {
	members, err := objectMembers(value)
	if err != nil || len(members) == 0 {
		return err
	}
	*f = files{}
	for _, member := range members {
		s, ok := asString(member.value)
		switch {
		case ok:
			(*f)[member.name] = &s
		case isNull(member.value):
			(*f)[member.name] = nil
		default:
			return fmt.Errorf("must give %q a string, or null to remove the file", clip(member.name, nameBytes))
		}
	}
	return nil
}

// edits is a list of replacements. One by itself stands for a list of it.
type edits []engine.TextEdit

func (e *edits) decode(value json.RawMessage) error {
	list := unquoted(value)
	items := []json.RawMessage{list}
	if !bytes.HasPrefix(list, []byte("{")) && json.Unmarshal(list, &items) != nil {
		return errors.New(`must be a list such as [{"path": "main.cue", "old": "size: 1", "new": "size: 2"}]`)
	}
	for i, item := range items {
		edit, err := decodeEdit(item)
		if err != nil {
			return fmt.Errorf("has an element [%d] that %w", i, err)
		}
		*e = append(*e, edit)
	}
	return nil
}

// decodeEdit wants all three members, so that a slip in the name of new does not delete the old text.
func decodeEdit(item json.RawMessage) (edit engine.TextEdit, err error) {
	members, err := objectMembers(item)
	if err != nil {
		return edit, err
	}
	fields := map[string]*string{"path": &edit.Path, "old": &edit.Old, "new": &edit.New}
	for _, member := range members {
		field := fields[member.name]
		if field == nil {
			return edit, fmt.Errorf("has %q; an edit has only path, old and new", clip(member.name, nameBytes))
		}
		text, ok := asString(member.value)
		if !ok {
			return edit, fmt.Errorf("must give %s a string", member.name)
		}
		*field = text
	}
	if len(members) < len(fields) {
		return edit, errors.New("lacks one of path, old and new")
	}
	return edit, nil
}
