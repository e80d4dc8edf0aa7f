package report

import (
	"fmt"
	"strings"
)

// TagChange says how a tag differs from the one that was applied.
type TagChange string

// The ways in which a tag can differ.
const (
	TagAdded   TagChange = "added"
	TagRemoved TagChange = "removed"
	TagChanged TagChange = "changed"
)

// ChangedTags says how a plan's tags differ from those of an earlier apply.
type ChangedTags struct {
	// Txn and Actor name that apply.
	Txn   string `json:"txn"`
	Actor string `json:"actor"`
	// Earlier is set when the last apply did have the plan's tags, but left part of the estate as Txn made it.
	Earlier bool         `json:"earlier,omitempty"`
	Tags    []ChangedTag `json:"tags"`
}

// ChangedTag is one tag that differs. A value that may be a secret is left out.
type ChangedTag struct {
	Name   string    `json:"name"`
	Change TagChange `json:"change"`
	Was    *string   `json:"was,omitempty"`
	Now    *string   `json:"now,omitempty"`
}

// Sentence words the difference. It is the first of a document's warnings.
func (c *ChangedTags) Sentence() string {
	var tags []string
	for _, tag := range c.Tags {
		tags = append(tags, tag.words())
	}
	applied := "those last applied"
	if c.Earlier {
		applied = "those that part of the estate was last applied with"
	}
	return fmt.Sprintf("the tags differ from %s (%s, by %s): %s", applied, c.Txn, c.Actor, strings.Join(tags, "; "))
}

func (t ChangedTag) words() string {
	was := "set"
	if t.Was != nil {
		was = fmt.Sprintf("%q", *t.Was)
	}
	now := "set"
	if t.Now != nil {
		now = fmt.Sprintf("%q", *t.Now)
	}
	switch {
	case t.Change == TagAdded:
		was = "not set"
	case t.Change == TagRemoved:
		now = "not set"
	case t.Was == nil && t.Now == nil:
		return t.Name + " has another value"
	case t.Was == nil:
		was = "something else"
	case t.Now == nil:
		now = "something else"
	}
	return fmt.Sprintf("%s was %s and is now %s", t.Name, was, now)
}
