package cuerun

import (
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

const (
	// batchSize bounds one build, because wide structs build worse than linearly.
	batchSize = 250
	// buildsPerContext bounds the use of one context, which keeps all that it has built.
	buildsPerContext = 50
)

// Runner evaluates terms. The zero Runner is ready; it is not safe for concurrent use.
type Runner struct {
	context *cue.Context
	builds  int
}

// Values returns the data that each root gives, or an Invalid value.
func (r *Runner) Values(p outline.Program) []outline.Value {
	place := -1
	return each(r, p, func(b *build, v cue.Value) outline.Value {
		place++
		if _, asserted := slices.BinarySearch(p.Asserted, place); asserted {
			return b.verdict(v)
		}
		if err := v.Validate(cue.Concrete(true)); err != nil {
			return b.invalid(err, v)
		}
		return b.export(v)
	})
}

// verdict returns the first conflict within a value that need not be concrete, or Null.
func (b *build) verdict(v cue.Value) outline.Value {
	if found := b.conflicts(v, nil); len(found) > 0 {
		if path := found[0].Path; len(path) > 0 {
			found[0].Error.Text = cue.MakePath(path...).String() + ": " + found[0].Error.Text
		}
		return found[0].Error
	}
	// To CUE, a struct that lacks what a validator asks for is only incomplete.
	if err := v.Validate(cue.Concrete(true)); err != nil && strings.Contains(err.Error(), "does not satisfy") {
		return b.invalid(err, v)
	}
	return outline.Value{}
}

// Pairs returns, for roots that are lists of [key, value], the keys and those
// values that are mere scalars. The other values are Unknown.
func (r *Runner) Pairs(p outline.Program) []outline.Value {
	return each(r, p, func(b *build, v cue.Value) outline.Value {
		pairs, err := v.List()
		if err != nil {
			return b.invalid(err, v)
		}
		out := outline.Value{Kind: outline.List}
		for pairs.Next() {
			key, value := pairs.Value().LookupPath(cue.MakePath(cue.Index(0))), pairs.Value().LookupPath(cue.MakePath(cue.Index(1)))
			scalar := outline.Value{Kind: outline.Unknown}
			if _, hasDefault := value.Default(); !hasDefault && value.Kind()&(cue.StringKind|cue.NumberKind|cue.BoolKind) != 0 {
				scalar = b.export(value)
			}
			out.Items = append(out.Items, outline.Value{Kind: outline.List, Items: []outline.Value{b.export(key), scalar}})
		}
		return out
	})
}

// Conflict is an error that no further value could mend.
type Conflict struct {
	// Path leads from the root to the error, in CUE's spelling of labels.
	Path  []cue.Selector
	Error outline.Value
}

// Conflicts returns what is wrong in each root, which need not be concrete.
func (r *Runner) Conflicts(p outline.Program) [][]Conflict {
	return each(r, p, func(b *build, v cue.Value) []Conflict { return b.conflicts(v, nil) })
}

func (b *build) conflicts(v cue.Value, path []cue.Selector) (found []Conflict) {
	const deepest = 32
	err := v.Validate()
	if err == nil {
		return nil
	}
	if fields, failed := v.Fields(cue.Hidden(true), cue.Definitions(true)); failed == nil && len(path) < deepest {
		for fields.Next() {
			found = append(found, b.conflicts(fields.Value(), append(slices.Clip(path), fields.Selector()))...)
		}
	}
	if len(found) == 0 {
		found = []Conflict{{path, b.invalid(err, v)}}
	}
	return found
}

func each[T any](r *Runner, p outline.Program, read func(*build, cue.Value) T) []T {
	results := make([]T, 0, len(p.Roots))
	for roots := range slices.Chunk(p.Roots, batchSize) {
		b := r.build(p.Terms, roots)
		for i, root := range roots {
			v := b.value.LookupPath(cue.MakePath(cue.Str("r" + strconv.Itoa(i))))
			switch {
			case v.Exists():
				results = append(results, read(b, v))
			case len(roots) == 1:
				results = append(results, read(b, b.value))
			default: // One root that does not compile spoils the build.
				results = append(results, each(r, outline.Program{Terms: p.Terms, Roots: []int{root}}, read)...)
			}
		}
	}
	return results
}

// build is the text of some terms, and its value.
type build struct {
	terms  []outline.Term
	text   []byte
	marks  []outline.Mark
	header int
	value  cue.Value
}

const buildFile = "terms"

func (r *Runner) build(terms []outline.Term, roots []int) *build {
	b := &build{terms: terms}
	queue, seen := []int{}, map[int]bool{}
	var imports []byte
	refer := func(i int) {
		if terms[i].Scalar {
			b.text = append(append(append(b.text, '('), terms[i].Text...), ')')
			return
		}
		b.text = b.appendName(b.text, i)
		if !seen[i] {
			seen[i], queue = true, append(queue, i)
		}
	}
	for i, root := range roots {
		b.text = fmt.Appendf(b.text, `"r%d": `, i)
		refer(root)
		b.text = append(b.text, '\n')
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if i := queue[0]; terms[i].Import != "" {
			imports = fmt.Appendf(b.appendName(append(imports, "import "...), i), " %s\n", literal.String.Quote(terms[i].Import))
		} else {
			b.define(i, refer)
		}
	}
	if r.builds++; r.context == nil || r.builds > buildsPerContext {
		// With structure sharing, an error reached through two references interpolates as "".
		r.context, r.builds = cuecontext.New(cuecontext.CUE_DEBUG("sharing=0")), 0
	}
	b.header = len(imports)
	b.value = r.context.CompileBytes(append(imports, b.text...), cue.Filename(buildFile))
	if len(b.text) > 1<<14 {
		r.context = nil
	}
	return b
}

func (b *build) appendName(text []byte, i int) []byte {
	prefix := "_t$"
	switch t := b.terms[i]; {
	case t.Import != "":
		prefix = "pkg$"
	case t.Closed:
		prefix = "#t$"
	}
	return strconv.AppendInt(append(text, prefix...), int64(i), 10)
}

func (b *build) define(i int, refer func(int)) {
	t := b.terms[i]
	b.marks = append(b.marks, outline.Mark{Offset: len(b.text)})
	b.text = append(b.appendName(b.text, i), ": "...)
	deps, marks := t.Deps, t.Marks
	for at := range len(t.Text) {
		for ; len(marks) > 0 && marks[0].Offset <= at; marks = marks[1:] {
			b.marks = append(b.marks, outline.Mark{Offset: len(b.text), Pos: marks[0].Pos})
		}
		if t.Text[at] == outline.Hole {
			refer(deps[0])
			deps = deps[1:]
		} else {
			b.text = append(b.text, t.Text[at])
		}
	}
	b.text = append(b.text, '\n')
}

// position maps a place in the build to the source. It is zero for text that nobody wrote.
func (b *build) position(pos token.Pos) fault.Position {
	if pos.Filename() != buildFile {
		return fault.Position{}
	}
	i := sort.Search(len(b.marks), func(i int) bool { return b.marks[i].Offset > pos.Offset()-b.header })
	if i == 0 {
		return fault.Position{}
	}
	return b.marks[i-1].Pos
}

// CUE's messages may name terms, which mean nothing to the reader.
var (
	termPrefixes = regexp.MustCompile(`([_#]t|pkg)\$\d+(\.|: )`)
	termNames    = regexp.MustCompile(`([_#]t|pkg)\$\d+`)
)

// undecodable matches CUE's words for text that a decoder refuses, which give a line of a file without a name.
var undecodable = regexp.MustCompile(`error in call to encoding/(yaml|json)\.(Unmarshal\w*): (?:json: invalid JSON|:(\d+): |yaml: )`)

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

// invalid describes the first of CUE's errors, or all the branches of a failed disjunction.
func (b *build) invalid(err error, v cue.Value) outline.Value {
	const mostMessages, mostPositions = 4, 8
	out := outline.Value{Kind: outline.Invalid}
	all := errors.Errors(err)
	if !strings.Contains(message(all[0]), "disjunction") {
		all = all[:1]
	}
	var messages []string
	var places []fault.Position
	for _, e := range all[:min(len(all), mostMessages)] {
		messages = append(messages, strings.TrimSuffix(message(e), ":"))
		for _, pos := range append(errors.Positions(e), b.origin(e, v)...) {
			if at := b.position(pos); at.Line > 0 && !slices.Contains(places, at) && len(places) < mostPositions {
				places = append(places, at)
			}
		}
	}
	out.Text = termNames.ReplaceAllString(termPrefixes.ReplaceAllString(explainDecoding(strings.Join(messages, "; ")), ""), "the value")
	if len(places) > 0 {
		slices.SortStableFunc(places, outline.ComparePositions)
		out.Pos, out.Related = places[0], places[1:]
	}
	return out
}

func (b *build) origin(e errors.Error, v cue.Value) []token.Pos {
	if len(errors.Positions(e)) > 0 {
		return nil
	}
	return []token.Pos{v.Pos()}
}

// message returns an error and its causes, without the path, which is that of a term.
func message(err error) string {
	e, ok := err.(errors.Error) //nolint:errorlint // Each link of the chain is printed in turn.
	if !ok {
		return err.Error()
	}
	format, args := e.Msg()
	text := fmt.Sprintf(format, args...)
	if cause := errors.Unwrap(err); cause != nil {
		return strings.TrimPrefix(text+": "+message(cause), ": ")
	}
	return text
}

// export converts a concrete value.
func (b *build) export(v cue.Value) outline.Value {
	v, _ = v.Default()
	var out outline.Value
	var err error
	switch v.Kind() {
	case cue.NullKind:
	case cue.BoolKind, cue.IntKind, cue.FloatKind, cue.NumberKind:
		var text []byte
		text, err = v.MarshalJSON()
		if out.Kind, out.Text = outline.Number, string(text); v.Kind() == cue.BoolKind {
			out.Kind = outline.Bool
		}
	case cue.StringKind:
		out.Kind = outline.String
		out.Text, err = v.String()
	case cue.BytesKind:
		var data []byte
		data, err = v.Bytes()
		out.Kind, out.Text = outline.Bytes, string(data)
	case cue.ListKind:
		var items cue.Iterator
		for items, err = v.List(); err == nil && items.Next(); {
			out.Items = append(out.Items, b.export(items.Value()))
		}
		out.Kind = outline.List
	default:
		var fields *cue.Iterator
		for fields, err = v.Fields(); err == nil && fields.Next(); {
			out.Keys, out.Items = append(out.Keys, fields.Selector().Unquoted()), append(out.Items, b.export(fields.Value()))
		}
		out.Kind = outline.Struct
	}
	if err != nil {
		return b.invalid(err, v)
	}
	return out
}
