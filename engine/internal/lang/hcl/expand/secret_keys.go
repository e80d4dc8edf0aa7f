package expand

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/values"
)

var errSecretKeys = errors.New("is made from a secret, or from a value that repeats one, and the addresses " +
	"of the instances would show that; if they may, wrap it in nonsensitive()")

// answerDespiteEchoes answers a question whose value turned out sensitive, if its keys are no secrets.
//
// plangate takes more for secret than OpenTofu does, and most functions make their whole result secret
// if any part of an argument is. So the term is evaluated again with other strings in place of the secret ones.
// Keys that come out the same were not made from those:
//
//	{ for p in distinct([{ name = "a", id = random_pet.secret.id }]) : p.name => p.id }    has the key "a"
//	toset([upper(random_pet.secret.id)])                                                   is refused
func (s *Session) answerDespiteEchoes(q question, t *term.Term, secret cty.Value) error {
	plain, _ := secret.Unmark()
	keys, err := q.keysOf(plain)
	if err != nil {
		return err
	}
	disguised, mistakes := s.onGiven(t, disguises{}.put)
	if mistakes.HasErrors() {
		return errSecretKeys
	}
	if others, err := q.keysOf(disguised); err != nil || !slices.Equal(keys, others) {
		return errSecretKeys
	}
	return q.answer(plain)
}

func keysBy(answer func(*expansion, cty.Value) error) func(cty.Value) ([]addr.Step, error) {
	return func(v cty.Value) ([]addr.Step, error) {
		var trial expansion
		err := answer(&trial, v)
		return trial.keys, err
	}
}

// disguises holds the string that stands for each secret one.
type disguises map[string]string

// put replaces the secrets in a value: a string by another, and anything else by an unknown.
func (d disguises) put(v cty.Value) cty.Value {
	switch {
	case !values.Marked(v):
		return v
	case !v.IsMarked():
		// Elements has an order, so a secret gets the same disguise each time.
		elements := map[string]cty.Value{}
		for key, element := range v.Elements() {
			name, _ := convert.Convert(key, cty.String) // A set that holds a secret is marked as a whole.
			elements[name.AsString()] = d.put(element)
		}
		return values.MapElements(v, func(key string, _ cty.Value) cty.Value { return elements[key] })
	}
	secret, _ := v.Unmark()
	if secret.Type() != cty.String || !secret.IsKnown() || secret.IsNull() {
		return cty.UnknownVal(secret.Type())
	}
	if d[secret.AsString()] == "" {
		d[secret.AsString()] = fmt.Sprint("disguise-", len(d))
	}
	return cty.StringVal(d[secret.AsString()])
}
