package secrets

import (
	"cmp"
	"crypto/md5"  //nolint:gosec // Recognises digests that providers make.
	"crypto/sha1" //nolint:gosec // Likewise.
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// Placeholder stands for a secret in text.
const Placeholder = "(sensitive)"

// A form shorter than this occurs inside words by chance, so it counts only as a word of its own.
const shortForm = 5

// Set holds the forms in which some secrets may be echoed, longest first. The nil Set is empty.
type Set []form

// form is one spelling of a secret.
type form struct {
	text string
	// alone is set where it counts only as the whole of a text, apart from space around it.
	alone bool
}

// With returns s and the secrets in the marked parts of the values.
func (s Set) With(vs ...cty.Value) Set {
	var found []string
	for _, v := range vs {
		if v != cty.NilVal && values.Marked(v) {
			found = collect(found, v, false)
		}
	}
	if len(found) == 0 {
		return s
	}
	slices.Sort(found)
	out := slices.Clone(s)
	for _, secret := range slices.Compact(found) {
		for _, text := range spellings(secret) {
			out = append(out, form{text: text})
		}
	}
	return sorted(out)
}

func sorted(out Set) Set {
	out = slices.DeleteFunc(out, func(f form) bool { return f.text == "" })
	slices.SortFunc(out, func(a, b form) int {
		return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.text, b.text))
	})
	return slices.Compact(out)
}

func collect(found []string, v cty.Value, secret bool) []string {
	v, marks := v.Unmark()
	secret = secret || len(marks) > 0
	switch {
	case !v.IsKnown() || v.IsNull():
	case v.CanIterateElements():
		for _, element := range v.Elements() {
			found = collect(found, element, secret)
		}
	case secret && v.Type() == cty.String && v.AsString() != "":
		found = append(found, v.AsString())
	case secret && v.Type() == cty.Number:
		found = append(found, v.AsBigFloat().Text('f', -1))
	}
	return found
}

func spellings(secret string) []string {
	quoted, _ := json.Marshal(secret) // A string always marshals.
	goQuoted := strconv.Quote(secret)
	out := []string{
		secret, strings.TrimSpace(secret), strings.ToLower(secret), strings.ToUpper(secret),
		string(quoted[1 : len(quoted)-1]), goQuoted[1 : len(goQuoted)-1], url.QueryEscape(secret),
		url.PathEscape(secret),
	}
	out = append(append(out, encodings([]byte(secret))...), digests([]byte(secret))...)
	// An attribute such as content_base64 is digested after it is decoded.
	if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil && len(decoded) >= shortForm {
		out = append(append(out, string(decoded), hex.EncodeToString(decoded)), digests(decoded)...)
	}
	return out
}

func encodings(data []byte) []string {
	lower := hex.EncodeToString(data)
	return []string{lower, strings.ToUpper(lower), base64.RawStdEncoding.EncodeToString(data),
		base64.RawURLEncoding.EncodeToString(data)}
}

func digests(data []byte) []string {
	a := md5.Sum(data)  //nolint:gosec // See the imports.
	b := sha1.Sum(data) //nolint:gosec // Likewise.
	c := sha256.Sum256(data)
	d := sha512.Sum512(data)
	return slices.Concat(encodings(a[:]), encodings(b[:]), encodings(c[:]), encodings(d[:]))
}

// index returns where f next occurs in text, or -1.
func (f form) index(text string) int {
	if f.alone && strings.TrimSpace(text) != f.text {
		return -1
	}
	for from := 0; ; {
		at := strings.Index(text[from:], f.text)
		if at < 0 {
			return -1
		}
		at += from
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(f.text):])
		if len(f.text) >= shortForm || (!inWord(before) && !inWord(after)) {
			return at
		}
		from = at + 1
	}
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// FoundIn reports whether text holds one of the secrets.
func (s Set) FoundIn(text string) bool {
	return slices.ContainsFunc(s, func(f form) bool { return f.index(text) >= 0 })
}

// Scrub replaces every echo in text.
func (s Set) Scrub(text string) string {
	for i, f := range s {
		if at := f.index(text); at >= 0 {
			return s[i+1:].Scrub(text[:at]) + Placeholder + s[i:].Scrub(text[at+len(f.text):])
		}
	}
	return text
}

// ScrubError returns err without echoes, as a provider_error if it has no name of its own.
func (s Set) ScrubError(err error) error {
	if err == nil {
		return nil
	}
	out := fault.From(err, fault.ProviderError)
	out.Message = s.Scrub(out.Message)
	return out
}

// MarkEchoes marks the strings and numbers of v that echo a secret, and the maps whose keys do.
func (s Set) MarkEchoes(v cty.Value) cty.Value {
	switch {
	case len(s) == 0 || v.IsMarked() || !v.IsKnown() || v.IsNull():
		return v
	case v.Type() == cty.String && s.FoundIn(v.AsString()),
		v.Type() == cty.Number && slices.Contains(s, form{text: v.AsBigFloat().Text('f', -1)}):
		return v.Mark(values.Sensitive)
	case !v.CanIterateElements():
		return v
	}
	inKey := false
	out := values.MapElements(v, func(key string, element cty.Value) cty.Value {
		inKey = inKey || (v.Type().IsMapType() && s.FoundIn(key))
		return s.MarkEchoes(element)
	})
	if inKey {
		return out.Mark(values.Sensitive)
	}
	return out
}
