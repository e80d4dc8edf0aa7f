package addr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

const maxLength = 4096

// Step is one element of a path: a label, or a list index when IsIndex is set.
type Step struct {
	Label   string
	Index   int
	IsIndex bool
	// IsKey says that Label stands in brackets, as a key of for_each does in OpenTofu's spelling.
	IsKey bool
}

// Parse reads an address as a user writes it. It also takes svc["a-b"] for svc."a-b".
func Parse(text string) (Addr, error) {
	steps, err := parseSteps(text, readLabel, readIndex)
	return Addr("").Append(steps...), err
}

// parseSteps is split for what a user has written.
func parseSteps(text string, afterDot, afterBracket stepReader) ([]Step, error) {
	if len(text) > maxLength {
		return nil, fmt.Errorf("an address of %d bytes is longer than the limit of %d", len(text), maxLength)
	}
	steps, err := split(strings.TrimSpace(text), afterDot, afterBracket)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address: %w", text, err)
	}
	return steps, nil
}

// Steps returns the elements of a's path, in either spelling; the root has none.
func (a Addr) Steps() []Step {
	steps, _ := split(string(a), readAnyLabel, readKey) // Only the root fails: every other Addr is canonical.
	return steps
}

// stepReader reads one step, and returns the text after it.
type stepReader func(text string) (step Step, rest string, err error)

func split(text string, afterDot, afterBracket stepReader) ([]Step, error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not valid UTF-8")
	}
	step, rest, err := afterDot(text)
	steps := []Step{step}
	for err == nil && rest != "" {
		switch rest[0] {
		case '.':
			step, rest, err = afterDot(rest[1:])
		case '[':
			step, rest, err = afterBracket(rest[1:])
		default:
			err = fmt.Errorf("expected . or [ before %q", rest)
		}
		steps = append(steps, step)
	}
	if err != nil {
		return nil, err
	}
	return steps, nil
}

func readLabel(text string) (Step, string, error) {
	if strings.HasPrefix(text, `"`) {
		return readQuoted(text)
	}
	label, rest := cutLabel(text)
	switch {
	case label == "":
		return Step{}, "", errors.New("a name is missing")
	case label[0] == '_' || label[0] == '#':
		return Step{}, "", fmt.Errorf("%q is a hidden field or a definition, and those hold no resources", label)
	case !isBare(label):
		return Step{}, "", fmt.Errorf("a name such as %q needs its quotes", label)
	}
	return Step{Label: label}, rest, nil
}

// readAnyLabel reads a label of an address that is known to be canonical.
func readAnyLabel(text string) (Step, string, error) {
	if text == "" || text[0] == '"' {
		return readLabel(text)
	}
	label, rest := cutLabel(text)
	return Step{Label: label}, rest, nil
}

func cutLabel(text string) (label, rest string) {
	end := strings.IndexAny(text, ".[")
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end:]
}

func readQuoted(text string) (Step, string, error) {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			label, ok := unquote(text[1:i])
			if !ok {
				return Step{}, "", fmt.Errorf("%q is not a valid quoted name", text[:i+1])
			}
			return Step{Label: label}, text[i+1:], nil
		}
	}
	return Step{}, "", errors.New("a closing quote is missing")
}

func readIndex(text string) (Step, string, error) {
	if strings.HasPrefix(text, `"`) {
		step, rest, err := readQuoted(text)
		rest, closed := strings.CutPrefix(rest, "]")
		if err == nil && !closed {
			err = errors.New("a closing ] is missing")
		}
		return step, rest, err
	}
	digits, rest, closed := strings.Cut(text, "]")
	index, err := strconv.ParseUint(digits, 10, 31)
	if !closed || err != nil {
		return Step{}, "", errors.New("an index is a whole number in brackets, as in pool[0]")
	}
	return Step{Index: int(index), IsIndex: true}, rest, nil
}
