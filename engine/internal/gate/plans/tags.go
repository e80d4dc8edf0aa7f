package plans

import (
	"bytes"
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state"
)

// TagsOf returns a plan's tags as the state keeps them.
func TagsOf(p *plan.Plan, key secrets.Key) state.Tags {
	tags := state.Tags{}
	for name, value := range p.Tags {
		tag := state.Tag{Digest: hex.EncodeToString(key.Sum("tag", []byte(name), []byte(value)))}
		if slices.Contains(p.PublicTags, name) {
			tag.Value = &value
		}
		tags[name] = tag
	}
	return tags
}

// compareTags fills in a new plan's PublicTags and ChangedTags.
func compareTags(ctx context.Context, store *state.Store, p *plan.Plan, source *snapshot.Snapshot) error {
	if p.StateOnly {
		return nil // It evaluates nothing, so it has no tags to compare.
	}
	var applied []state.AppliedTags
	err := store.View(ctx, func(tx *state.Tx) (err error) {
		applied, err = tx.AppliedTags()
		return err
	})
	if err != nil {
		return err
	}
	p.PublicTags = publicTags(p, TagsOf(p, store.Key()), source, applied)
	tags := TagsOf(p, store.Key())
	for i, other := range applied {
		// A plan without changes shows that what an earlier apply left is as these tags would have it.
		earlier := i > 0
		if other.Tags.Equal(tags) || (earlier && len(p.Changes) == 0) {
			continue
		}
		p.ChangedTags = &report.ChangedTags{
			Txn: other.Txn, Actor: other.Actor, Earlier: earlier, Tags: changedTags(other.Tags, tags),
		}
		break
	}
	return nil
}

func changedTags(before, after state.Tags) []report.ChangedTag {
	var changed []report.ChangedTag
	for name, was := range before {
		now, kept := after[name]
		if !kept {
			changed = append(changed, report.ChangedTag{Name: name, Change: report.TagRemoved, Was: was.Value})
		} else if now.Digest != was.Digest {
			changed = append(changed,
				report.ChangedTag{Name: name, Change: report.TagChanged, Was: was.Value, Now: now.Value})
		}
	}
	for name, now := range after {
		if _, had := before[name]; !had {
			changed = append(changed, report.ChangedTag{Name: name, Change: report.TagAdded, Now: now.Value})
		}
	}
	slices.SortFunc(changed, func(a, b report.ChangedTag) int { return strings.Compare(a.Name, b.Name) })
	return changed
}

// publicTags names the tags whose values other callers may be told. Nothing declares a tag secret, so a value is
// public only if they can read it anyway: in the source, or in an address or an unmasked attribute of a plan.
//
//	-t env=prod   with  path: "\(env).conf"          is public
//	-t token=xyz  with  $cloud: {api_token: token}   is not
func publicTags(p *plan.Plan, tags state.Tags, source *snapshot.Snapshot, applied []state.AppliedTags) []string {
	var public []string
	for _, name := range slices.Sorted(maps.Keys(p.Tags)) {
		value := p.Tags[name]
		wasPublic := slices.ContainsFunc(applied, func(a state.AppliedTags) bool {
			return a.Tags[name].Digest == tags[name].Digest && a.Tags[name].Value != nil
		})
		plain := value == "" || value == "true" || value == "false"
		if slices.Contains(p.SecretTags, name) {
			continue
		}
		if plain || wasPublic || inSource(source, value) || inChanges(p.Changes, value) {
			public = append(public, name)
		}
	}
	return public
}

func inSource(source *snapshot.Snapshot, value string) bool {
	quoted := []byte(`"` + value + `"`)
	return slices.ContainsFunc(source.Files, func(file snapshot.File) bool {
		// No caller can read a variable file, or what the snapshot keeps for functions.
		hidden := strings.Contains(file.Path, ".tfvars") || strings.HasPrefix(file.Path, ".plangate/")
		return !hidden && bytes.Contains(file.Data, quoted)
	})
}

func inChanges(changes []*plan.Change, value string) bool {
	for _, c := range changes {
		if holdsWord(string(c.Addr), value) {
			return true
		}
		for _, attribute := range (secrets.Projection{}).Attributes(c.After) {
			if holdsWord(string(attribute), value) {
				return true
			}
		}
	}
	return false
}

// holdsWord reports whether word is in text, and not only as part of a longer one: "1234" is not in "a1234f".
func holdsWord(text, word string) bool {
	const wordCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	inWord := func(i int) bool { return i >= 0 && i < len(text) && strings.IndexByte(wordCharacters, text[i]) >= 0 }
	for from := 0; ; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			return false
		}
		at += from
		if !inWord(at-1) && !inWord(at+len(word)) {
			return true
		}
		from = at + 1
	}
}
