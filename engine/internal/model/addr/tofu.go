package addr

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The addresses of an OpenTofu root are spelt as OpenTofu spells them: module.svc["api"].random_pet.my-host[0].
// They are made with Name, Key and Index, where those of CUE are made with Field and Index.

// Name returns a followed by an identifier of HCL, which is never quoted.
func (a Addr) Name(name string) Addr {
	if a == "" {
		return Addr(name)
	}
	return a + "." + Addr(name)
}

// Key returns the address of the instance of a that for_each makes for a key.
func (a Addr) Key(key string) Addr { return a + "[" + Addr(quoteKey(key)) + "]" }

// Part returns an address beneath a that no declaration can have, such as random_pet.a.#precondition.
func (a Addr) Part(name string) Addr { return a.Name("#" + name) }

// Owner returns the address that a is a Part of, or else a itself.
func (a Addr) Owner() Addr {
	if !strings.Contains(string(a), "#") {
		return a
	}
	for outer := range a.Ancestors() {
		if strings.HasPrefix(string(a[len(outer):]), ".#") {
			return outer
		}
	}
	return a
}

// WithoutKeys returns the address of the block that declares a: module.m[1].t.x["k"] gives module.m.t.x.
func (a Addr) WithoutKeys() Addr {
	if !strings.Contains(string(a), "[") {
		return a
	}
	var block Addr
	for _, step := range a.Steps() {
		if !step.IsIndex && !step.IsKey {
			block = block.Name(step.Label)
		}
	}
	return block
}

// Tofu spells a path as OpenTofu does.
func Tofu(path []Step) Addr {
	var a Addr
	for _, step := range path {
		switch {
		case step.IsIndex:
			a = a.Index(step.Index)
		case step.IsKey:
			a = a.Key(step.Label)
		default:
			a = a.Name(step.Label)
		}
	}
	return a
}

// ProviderNode returns the address of a provider's configuration in a module, which is "" for the root.
// An alias of "" is the default configuration.
func ProviderNode(module Addr, source, alias string) Addr {
	a := module.Name("provider").Key(ProviderKey(source))
	if alias == "" {
		return a
	}
	return a.Name(alias)
}

// IsProviderNode reports whether ProviderNode made a. No address of CUE has a quote after a bracket.
func (a Addr) IsProviderNode() bool {
	return strings.HasPrefix(string(a), `provider["`) ||
		strings.HasPrefix(string(a), "module.") && strings.Contains(string(a), `.provider["`)
}

// ParseTofu reads an address as OpenTofu's users write it.
func ParseTofu(text string) (Addr, error) {
	steps, err := parseSteps(text, readName, readKey)
	return Tofu(steps), err
}

func readName(text string) (Step, string, error) {
	name, rest := cutLabel(text)
	if name == "" {
		return Step{}, "", errors.New("a name is missing")
	}
	for i, r := range name {
		starts := unicode.IsLetter(r) || unicode.Is(unicode.Nl, r) || r == '_'
		continues := unicode.In(r, unicode.Nd, unicode.Mn, unicode.Mc, unicode.Pc) || r == '-'
		if !starts && (i == 0 || !continues) {
			return Step{}, "", fmt.Errorf(`%q is not a name; a key goes in brackets, as in pool["a"] and pool[0]`, name)
		}
	}
	return Step{Label: name}, rest, nil
}

// readKey reads what follows an opening bracket.
func readKey(text string) (Step, string, error) {
	step, rest, err := readIndex(text)
	if err != nil && !strings.HasPrefix(text, `"`) {
		err = errors.New(`a key is a whole number or a quoted string, as in pool[0] and pool["a"]; ` +
			"in a shell, put the address in single quotes")
	}
	if err == nil && !step.IsIndex {
		step.IsKey = true
		step.Label = templateUnescaper.Replace(step.Label)
	}
	return step, rest, err
}

var (
	templateUnescaper = strings.NewReplacer("$${", "${", "%%{", "%{")
	keyEscaper        = strings.NewReplacer(
		"${", "$${", "%{", "%%{", "\n", `\n`, "\r", `\r`, "\t", `\t`, `"`, `\"`, `\`, `\\`)
)

// quoteKey writes a string of HCL.
func quoteKey(key string) string {
	quoted := []byte{'"'}
	for _, r := range keyEscaper.Replace(key) {
		switch {
		case unicode.IsPrint(r):
			quoted = utf8.AppendRune(quoted, r)
		case r <= 0xffff:
			quoted = fmt.Appendf(quoted, `\u%04x`, r)
		default:
			quoted = fmt.Appendf(quoted, `\U%08x`, r)
		}
	}
	return string(append(quoted, '"'))
}
