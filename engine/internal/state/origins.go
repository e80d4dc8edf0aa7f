package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/state/kv"
)

// The source that nodes were last applied with is kept beside their records, which every plan holds in memory.
// Only a plan that changes a node reads it. The text of a declaration is stored once, while a node refers to it.

// quotedText is the masked text of one declaration.
type quotedText struct {
	Text string `json:"text"`
	// Key is that of its declaration.
	Key string `json:"key"`
	// Users counts the references to it.
	Users int `json:"users"`
}

// loadEach reads the values that a prefix has for some names.
func loadEach[T any, Name ~string](tx *Tx, prefix string, names []Name) (map[Name]T, error) {
	keys := make([]string, len(names))
	for i, name := range names {
		keys[i] = named(prefix, name)
	}
	values, err := tx.kv.Get(keys...)
	if err != nil {
		return nil, err
	}
	found := map[Name]T{}
	for i, value := range values {
		if value == nil {
			continue
		}
		found[names[i]], err = decode[T](tx, kv.Pair{Key: keys[i], Value: value})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Origins returns the source that nodes were last applied with. It lacks those that no apply has noted it for.
func (tx *Tx) Origins(nodes []addr.Addr) (map[addr.Addr]snapshot.NodeOrigin, error) {
	return loadEach[snapshot.NodeOrigin](tx, originPrefix, nodes)
}

// LatestQuotes returns the versions of declarations that were applied last, for whichever node, by their keys.
func (tx *Tx) LatestQuotes(keys []string) (map[string]snapshot.Quote, error) {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = hashOf([]byte(key))
	}
	stored, err := loadEach[snapshot.Quote](tx, latestQuotePrefix, names)
	byKey := map[string]snapshot.Quote{}
	for _, quote := range stored {
		byKey[quote.Key()] = quote
	}
	return byKey, err
}

// QuotedTexts returns the texts that have these ids.
func (tx *Tx) QuotedTexts(ids []string) (map[string]string, error) {
	stored, err := loadEach[quotedText](tx, quotePrefix, ids)
	texts := map[string]string{}
	for id, text := range stored {
		texts[id] = text.Text
	}
	return texts, err
}

// PutOrigins replaces the origins of nodes; nil deletes one. texts holds the texts that are not stored yet, by id.
func (tx *Tx) PutOrigins(origins map[addr.Addr]*snapshot.NodeOrigin, texts map[string]string) error {
	nodes := slices.Sorted(maps.Keys(origins))
	before, err := tx.Origins(nodes)
	if err != nil {
		return err
	}
	gained := map[string]int{}
	latest := map[string]snapshot.Quote{}
	for _, a := range nodes {
		for _, quote := range before[a].Quotes {
			gained[quote.ID]--
		}
		if origins[a] == nil {
			tx.kv.Delete(named(originPrefix, a))
			continue
		}
		for _, quote := range origins[a].Quotes {
			gained[quote.ID]++
			latest[quote.ID] = quote
		}
		if err := tx.put(named(originPrefix, a), origins[a]); err != nil {
			return err
		}
	}
	return tx.countUsers(gained, latest, texts)
}

func (tx *Tx) countUsers(gained map[string]int, latest map[string]snapshot.Quote, texts map[string]string) error {
	ids := slices.Sorted(maps.Keys(gained))
	stored, err := loadEach[quotedText](tx, quotePrefix, ids)
	if err != nil {
		return err
	}
	var kept []string
	for _, id := range ids {
		if stored[id].Users+gained[id] > 0 {
			kept = append(kept, id)
			continue
		}
		tx.kv.Delete(named(quotePrefix, id))
		// If a later version has the key by now, a new node is only shown more of its source.
		tx.kv.Delete(named(latestQuotePrefix, hashOf([]byte(stored[id].Key))))
	}
	for _, id := range kept {
		text := stored[id]
		text.Users += gained[id]
		// A plan knows the secrets of its own nodes best, so of two maskings the fuller one stays.
		masks := func(text string) int { return strings.Count(text, secrets.Placeholder) }
		if text.Text == "" || masks(texts[id]) > masks(text.Text) {
			text.Text = texts[id]
		}
		if quote, isUsed := latest[id]; isUsed {
			text.Key = quote.Key()
			if err := tx.put(named(latestQuotePrefix, hashOf([]byte(text.Key))), quote); err != nil {
				return err
			}
		}
		if err := tx.put(named(quotePrefix, id), text); err != nil {
			return err
		}
	}
	return nil
}
