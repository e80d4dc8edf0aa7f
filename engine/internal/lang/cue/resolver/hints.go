package resolver

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// hinted adds to an error of CUE's the field that was meant, or the one that lacks a value.
func (r *resolver) hinted(value outline.Value, t *term) outline.Value {
	switch {
	case value.Kind != outline.Invalid:
	case strings.Contains(value.Text, "undefined field"):
		t.walk(func(*term) bool { return true }, func(t *term) {
			name := strings.Trim(string(t.text), `{}[]"`)
			if t.own&lacking == 0 || !strings.HasSuffix(strings.TrimSuffix(value.Text, `"`), name) {
				return
			}
			if t.of != nil {
				value.Text += unsetHint(t.of)
			}
			value.Text += outline.Suggest(name, slices.DeleteFunc(slices.Clone(t.near), func(near string) bool { return near == name }))
		})
	case isIncomplete(value):
		if v := r.unsetField(t); v != nil {
			value.Text += unsetHint(v)
		}
	}
	return value
}

func isIncomplete(value outline.Value) bool {
	return value.Kind == outline.Invalid && (strings.Contains(value.Text, "incomplete") || strings.Contains(value.Text, "non-concrete"))
}

func unsetHint(v *vertex) string {
	return "; " + string(v.addr()) + " has no value: set it, or give it a default"
}

// unsetField returns the furthest field that t refers to which has constraints and no value, or nil.
func (r *resolver) unsetField(t *term) *vertex {
	const mostTrials = 20
	var suspects []*term
	t.walk(func(*term) bool { return true }, func(dep *term) {
		if v := dep.of; v != nil && v.isParameter(r.root) {
			suspects = append(suspects, dep)
		}
	})
	suspects = slices.DeleteFunc(suspects, func(dep *term) bool {
		r.settle(dep.of)
		return dep.of.weight == valueWeight
	})
	for _, dep := range slices.Backward(suspects[max(0, len(suspects)-mostTrials):]) {
		if isIncomplete(r.runner.Values(r.program([]*term{dep}))[0]) && !r.inAttribute(dep.of) {
			return dep.of
		}
	}
	return nil
}

// isParameter reports whether v is a field of the root's package that lies in no definition.
func (v *vertex) isParameter(root *vertex) bool {
	return v.parent != nil && v.label.kind != definition && (v.parent == root || v.parent.isParameter(root))
}

var spacesAfterQuotes = regexp.MustCompile(`("""|''')[ \t]+$`)

// syntaxHint names the cause of a syntax error on a line, where the eye cannot see it.
func syntaxHint(data []byte, line int) string {
	if lines := bytes.Split(data, []byte("\n")); line > 0 && line <= len(lines) && spacesAfterQuotes.Match(lines[line-1]) {
		return "; this line ends in spaces or tabs, which may not follow the opening quotes: remove them"
	}
	return ""
}
