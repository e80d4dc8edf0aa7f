package secrets

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// A recorded secret shorter than this would be found by chance inside unrelated text.
const shortRecorded = 8

// Index finds known secrets in text that may have nothing to do with them. A search costs
// the length of the text, however many secrets there are. The zero Index is empty.
// Searches may run at once, but not beside Add or Remove.
type Index struct {
	// counts says how many times each form has been added.
	counts map[indexed]int
	// lengths counts the long forms by their first bytes, and then by their length.
	lengths map[string]map[int]int
}

// indexed is one form of a secret in an Index.
type indexed struct {
	form
	// minor is set for a short member of a collection that is secret as a whole, such as the port beside a password.
	minor bool
}

// Strictness says whether a search also finds the short members of a secret collection.
type Strictness bool

const (
	// Lenient passes over them. Much of what a provider says is "true" or "admin".
	Lenient Strictness = false
	// Strict finds them, as whole strings.
	Strict Strictness = true
)

// Add adds the secrets in the marked parts of v.
func (x *Index) Add(v cty.Value) { x.count(v, 1) }

// Remove undoes an Add of the same value.
func (x *Index) Remove(v cty.Value) { x.count(v, -1) }

func (x *Index) count(v cty.Value, by int) {
	if v == cty.NilVal {
		return
	}
	if x.counts == nil {
		x.counts = map[indexed]int{}
		x.lengths = map[string]map[int]int{}
	}
	public := publicTexts(nil, v)
	for _, f := range formsOf(nil, v) {
		// A parameter named /production/stage does not make its secret value, production, a secret everywhere.
		if f.text == "" || slices.ContainsFunc(public, f.occursIn) {
			continue
		}
		tally(x.counts, f, by)
		if f.alone {
			continue
		}
		head := f.text[:shortRecorded]
		if x.lengths[head] == nil {
			x.lengths[head] = map[int]int{}
		}
		tally(x.lengths[head], len(f.text), by)
		if len(x.lengths[head]) == 0 {
			delete(x.lengths, head)
		}
	}
}

func tally[K comparable](counts map[K]int, key K, by int) {
	counts[key] += by
	if counts[key] == 0 {
		delete(counts, key)
	}
}

func formsOf(found []indexed, v cty.Value) []indexed {
	switch {
	case v.IsMarked():
		for _, secret := range collect(nil, v, true) {
			for _, f := range recordedForms(secret) {
				found = append(found, indexed{form: f, minor: f.alone && !v.Type().IsPrimitiveType()})
			}
		}
	case v.IsKnown() && !v.IsNull() && v.CanIterateElements():
		for _, element := range v.Elements() {
			found = formsOf(found, element)
		}
	}
	return found
}

// recordedForms spells a secret as it is written and, if it is long, as it is commonly pasted.
func recordedForms(secret string) []form {
	forms := []form{verbatim(secret)}
	// An attribute such as content_base64 is decoded before it is written.
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
		forms = append(forms, verbatim(string(decoded)))
	}
	if len(secret) < shortRecorded {
		return forms
	}
	quoted, _ := json.Marshal(secret) // A string always marshals.
	whole := len(secret) / 3 * 3      // The Base64 of these bytes is the same whatever follows them.
	for _, text := range []string{
		strings.TrimSpace(secret), string(quoted[1 : len(quoted)-1]), url.QueryEscape(secret),
		base64.StdEncoding.EncodeToString([]byte(secret[:whole])), hex.EncodeToString([]byte(secret)),
	} {
		forms = append(forms, verbatim(text))
	}
	return forms
}

// verbatim returns the form of a text. A short one is found only in a string that holds nothing else.
func verbatim(secret string) form {
	if len(secret) < shortRecorded {
		return form{text: strings.TrimSpace(secret), alone: true}
	}
	return form{text: secret}
}

func (f form) occursIn(text string) bool { return f.index(text) >= 0 }

// publicTexts appends the strings and map keys of v that no mark covers.
func publicTexts(found []string, v cty.Value) []string {
	switch {
	case v == cty.NilVal || v.IsMarked() || !v.IsKnown() || v.IsNull():
	case v.Type() == cty.String:
		found = append(found, v.AsString())
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			if v.Type().IsMapType() {
				found = append(found, key.AsString())
			}
			found = publicTexts(found, element)
		}
	}
	return found
}

// Find returns the secrets that occur in the unmarked parts of v.
func (x *Index) Find(v cty.Value, strictness Strictness) Set {
	if len(x.counts) == 0 {
		return nil
	}
	var found Set
	for _, text := range publicTexts(nil, v) {
		for candidate := range x.candidates(text) {
			minor := indexed{form: candidate, minor: true}
			if x.counts[indexed{form: candidate}] > 0 || (strictness == Strict && x.counts[minor] > 0) {
				found = append(found, candidate)
			}
		}
	}
	return sorted(found)
}

// candidates yields the parts of text that begin like a secret and are as long as it.
func (x *Index) candidates(text string) iter.Seq[form] {
	return func(yield func(form) bool) {
		if !yield(form{text: strings.TrimSpace(text), alone: true}) {
			return
		}
		for at := 0; at+shortRecorded <= len(text); at++ {
			for length := range x.lengths[text[at:at+shortRecorded]] {
				if at+length <= len(text) && !yield(form{text: text[at : at+length]}) {
					return
				}
			}
		}
	}
}

// FoundIn reports whether text holds one of the secrets.
func (x *Index) FoundIn(text string) bool { return len(x.Find(cty.StringVal(text), Strict)) > 0 }

// And returns the secrets of both sets.
func (s Set) And(other Set) Set { return sorted(slices.Concat(s, other)) }

// Except returns s without the secrets that the values show in the clear anyway.
func (s Set) Except(vs ...cty.Value) Set {
	if len(s) == 0 {
		return s
	}
	var public []string
	for _, v := range vs {
		public = publicTexts(public, v)
	}
	return slices.DeleteFunc(slices.Clone(s), func(f form) bool { return slices.ContainsFunc(public, f.occursIn) })
}
