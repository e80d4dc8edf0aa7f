package slicing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/errors"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// Message returns an error of CUE's and its causes, without its path.
func Message(err error) string {
	text := errors.StringWithConfig(errors.Promote(err, ""), &errors.Config{OmitPath: true})
	return strings.ReplaceAll(text, nowhere, ".")
}

// Describe returns the first of CUE's errors, or the branches of a failed disjunction, as an Invalid value.
func Describe(err error) outline.Value {
	const mostMessages, mostPositions = 4, 8
	all := errors.Errors(err)
	if !strings.Contains(Message(all[0]), "disjunction") {
		all = all[:1]
	}
	var messages []string
	var places []fault.Position
	for _, e := range all[:min(len(all), mostMessages)] {
		messages = append(messages, strings.TrimSuffix(Message(e), ":"))
		for _, pos := range errors.Positions(e) {
			at := Position(pos)
			if at.Line > 0 && !slices.Contains(places, at) && len(places) < mostPositions {
				places = append(places, at)
			}
		}
	}
	out := outline.Value{Kind: outline.Invalid, Text: explainDecoding(strings.Join(messages, "; "))}
	out.Text = judgedValue.ReplaceAllString(out.Text, "$1")
	if len(places) > 0 {
		slices.SortStableFunc(places, outline.ComparePositions)
		out.Pos = places[0]
		out.Related = places[1:]
	}
	return out
}

// Diagnostics returns each of the errors that CUE found before it evaluated anything.
func Diagnostics(err error) (problems []fault.Diagnostic) {
	for _, e := range errors.Errors(err) {
		described := Describe(e)
		d := lang.Diagnose(described.Pos, "", "%s", described.Text)
		d.Related = described.Related
		problems = append(problems, d)
	}
	return problems
}

// judgedValue matches CUE's quotation of a whole struct or list that a validator refused, which may hold a secret.
var judgedValue = regexp.MustCompile(`(?s)invalid value [{\[~].*? \((does not satisfy [\w.]+(?:\(\d+\))?)\)`)

// undecodable matches CUE's words for text that a decoder refuses, which give a line of a file without a name.
var undecodable = regexp.MustCompile(
	`error in call to encoding/(yaml|json)\.(Unmarshal\w*): (?:json: invalid JSON|:(\d+): |yaml: )`)

func explainDecoding(text string) string {
	return undecodable.ReplaceAllStringFunc(text, func(found string) string {
		m := undecodable.FindStringSubmatch(found)
		start := fmt.Sprintf("the text given to %s.%s is not valid %s", m[1], m[2], strings.ToUpper(m[1]))
		switch {
		case m[3] != "":
			return start + ": near its line " + m[3] + ", "
		case m[1] == "yaml":
			return start + ": "
		}
		return start
	})
}
