package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/plangate/plangate/engine"
)

// text is a string.
type text string

func (t *text) decode(value json.RawMessage) error {
	s, ok := asString(value)
	if !ok {
		return errors.New("must be a string")
	}
	*t = text(s)
	return nil
}

// flag is a boolean.
type flag bool

func (f *flag) decode(value json.RawMessage) error {
	word := strings.ToLower(string(unquoted(value)))
	if word != "true" && word != "false" {
		return errors.New("must be true or false")
	}
	*f = word == "true"
	return nil
}

// count is a whole number above zero.
type count int

func (c *count) decode(value json.RawMessage) error {
	number := unquoted(value)
	n, err := strconv.ParseFloat(string(number), 64)
	if err != nil || !json.Valid(number) || n != math.Trunc(n) || n < 1 || n > math.MaxInt32 {
		return fmt.Errorf("must be a whole number from 1 to %d", math.MaxInt32)
	}
	*c = count(n)
	return nil
}

// duration is a length of time. A bare number is refused, because its unit would be a guess.
type duration struct {
	length time.Duration
	given  bool
}

func (d *duration) decode(value json.RawMessage) error {
	word := string(unquoted(value))
	if word == "" {
		return nil
	}
	if word == "0" { // Zero is the same in every unit.
		*d = duration{given: true}
		return nil
	}
	length, err := engine.ParseDuration(word)
	if err != nil || length < 0 {
		return errors.New(`must be a duration with its unit, such as "45s", "15m" or "1h30m"`)
	}
	*d = duration{length, true}
	return nil
}

// addresses is a list of addresses, which the engine parses. An empty list becomes nil.
type addresses []string

func (a *addresses) decode(value json.RawMessage) error {
	malformed := errors.New(`must be a list of addresses, such as ["web", "conf.api"]`)
	list := unquoted(value)
	if !bytes.HasPrefix(list, []byte("[")) {
		if _, ok := asString(value); !ok || len(list) == 0 || isNull(list) {
			return malformed
		}
		*a = addresses{string(list)} // No address begins with a bracket, so this is the one reading.
		return nil
	}
	var items []string
	if json.Unmarshal(list, &items) != nil || slices.Contains(items, "") {
		return malformed
	}
	*a = append(*a, items...)
	return nil
}

// selection narrows a call to some addresses. Leaving it out means everything, so
// whatever could be a slip for a narrower choice is refused: "" and an empty list.
type selection []string

func (s *selection) decode(value json.RawMessage) error {
	var list addresses
	err := list.decode(value)
	if err == nil && len(list) == 0 {
		err = errors.New("must not be an empty list")
	}
	if err != nil {
		return fmt.Errorf("%w; leave it out to mean everything", err)
	}
	*s = selection(list)
	return nil
}

// tags holds values for the specification's @tag attributes.
type tags map[string]string

func (t *tags) decode(value json.RawMessage) error {
	members, err := objectMembers(value)
	if err != nil {
		return err
	}
	*t = tags{}
	for _, member := range members {
		s, ok := asString(member.value)
		if !ok {
			return fmt.Errorf("must hold only strings; put the value of %q in quotes", clip(member.name, nameBytes))
		}
		(*t)[member.name] = s
	}
	return nil
}

// refreshMode says which records a plan reads.
type refreshMode string

func (r *refreshMode) decode(value json.RawMessage) error {
	return decodeChoice((*string)(r), value, engine.RefreshModes())
}

// planStatus is a status that a stored plan can have.
type planStatus engine.Status

var planStatuses = []string{
	"needs_approval", "ready", "denied", "rejected", "withdrawn", "stale", "expired",
	"running", "partial", "applied", "failed", "interrupted",
}

func (s *planStatus) decode(value json.RawMessage) error {
	return decodeChoice((*string)(s), value, planStatuses)
}

func decodeChoice(choice *string, value json.RawMessage, choices []string) error {
	word := string(unquoted(value))
	if word != "" && !slices.Contains(choices, word) {
		return fmt.Errorf("must be one of: %s", strings.Join(choices, ", "))
	}
	*choice = word
	return nil
}
