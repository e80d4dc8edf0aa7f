package expand

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/packed"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// expansion is the instances of a block.
type expansion struct {
	repetition lang.Repetition
	// keys is sorted. A block with neither count nor for_each has the zero step, unless it is not enabled.
	keys []addr.Step
	// pending says that the keys are not known: they wait for a node, or a mistake has been reported.
	pending bool
	// standIn, if set, is the node that stands for the instances while they wait.
	standIn addr.Addr
	// from is the value of count, for_each or enabled, if there is one.
	from *term.Term
	// isMap says that each instance has an element of from.
	isMap bool
	// named holds the keys of the managed resources that from names directly.
	named []string
}

func (in *instance) expansionOf(key string) *expansion {
	return in.get(cellID{role: ofExpansion, key: key}).expansion
}

// each returns each.value for one key. Whatever else it is, the instance comes after what it uses.
func (e *expansion) each(key addr.Step) *term.Term {
	switch {
	case e.from == nil:
		return term.Unknown()
	case e.isMap:
		return e.from.Select(term.Step{Key: term.Constant(cty.StringVal(key.Label))})
	}
	return term.Constant(cty.StringVal(key.Label)).With(e.order())
}

// order returns what decides the keys.
func (e *expansion) order() term.Uses {
	if e.from == nil {
		return term.Uses{}
	}
	if e.standIn != "" {
		return term.Join(e.from.AsWhole().Order(), afterNodes(e.standIn))
	}
	return e.from.AsWhole().Order()
}

func (in *instance) expand(declaration config.Declaration) *expansion {
	var repetition config.Repetition
	sc := in.scope()
	switch declaration := declaration.(type) {
	case *config.Resource:
		repetition = declaration.Repetition
		sc.owner = declaration.Key
	case *config.Call:
		repetition = declaration.Repetition
	case *config.Provider:
		repetition.ForEach = declaration.ForEach
	}
	e := &expansion{repetition: repetition.Keys()}
	q := question{under: in.addr.Name(spellKey(declaration.Head().Key))}
	switch {
	case repetition.Count != nil:
		q.name, q.expr, q.answer = "count", repetition.Count, func(v cty.Value) error { return in.session.count(e, v) }
	case repetition.ForEach != nil:
		q.name, q.expr, q.answer = "for_each", repetition.ForEach, e.forEach
		q.keysOf = keysBy((*expansion).forEach)
	case repetition.Enabled != nil:
		q.name, q.expr, q.answer = "enabled", repetition.Enabled, e.enabled
		q.keysOf = keysBy((*expansion).enabled)
	default:
		e.keys = []addr.Step{{}}
		e.pending = sc.isSketch
		return e
	}
	e.from = sc.bind(q.expr, q.under)
	e.named = sc.named
	e.pending = sc.isSketch || !in.session.decide(q, e.from)
	if e.pending {
		e.keys = nil
		e.standIn = in.session.standInFor(declaration.Head().Range)
	}
	return e
}

// standInFor gives a stand-in to the shape that the current cell has left open, if there is one.
// The planner can then tell what would read the missing instances.
func (s *Session) standInFor(at hcl.Range) addr.Addr {
	if len(s.current.shapes) == 0 {
		return ""
	}
	shape := &s.current.shapes[0]
	shape.StandIn = shape.Under.Part("keys")
	head := lang.Node{Addr: shape.StandIn, Kind: lang.Value}
	s.yield(s.newNode(head, at, computedValue{term.Constant(cty.NullVal(cty.Bool))}))
	return shape.StandIn
}

// question is an expression whose value decides which nodes there are.
type question struct {
	name  string
	expr  *term.Expr
	under addr.Addr
	// keysOf is set if only keys come of the value. It does what answer does, and changes nothing.
	keysOf func(cty.Value) ([]addr.Step, error)
	// answer takes the value. Its error completes a sentence that starts with the name.
	answer func(cty.Value) error
}

var errUnknown = errors.New("depends on values that are not known until apply; " +
	"apply what it reads first, with only, or make it depend on values that are known")

// decide answers a question, and reports whether it could. If that takes the values of nodes, it yields a shape.
func (s *Session) decide(q question, t *term.Term) bool {
	at := q.expr.Range()
	err := q.answer(t.Static)
	if !errors.Is(err, errUnknown) {
		if err != nil {
			s.fail(at, q.under, "%s %v", q.name, err)
		}
		return err == nil
	}
	t = t.AsWhole()
	shape := lang.Shape{Pos: positionOf(at), Reads: t.Reads, Under: q.under}
	s.current.nodes = append(s.current.nodes, s.sharedNodes(t.Uses)...)
	v, mistakes := s.onGiven(t, func(given cty.Value) cty.Value { return given })
	if !s.report(mistakes, q.under, at) {
		err = q.answer(v)
	}
	if errors.Is(err, errSensitive) && q.keysOf != nil {
		err = s.answerDespiteEchoes(q, t, v)
	}
	if err != nil {
		shape.Open = []fault.Diagnostic{diagnose(at, q.under, "%s %v", q.name, err)}
	}
	s.current.shapes = append(s.current.shapes, shape)
	return err == nil
}

// onGiven evaluates a term on the values that the planner has found so far, each as it is after a change.
func (s *Session) onGiven(t *term.Term, change func(cty.Value) cty.Value) (v cty.Value, mistakes hcl.Diagnostics) {
	given := map[addr.Addr]cty.Value{}
	for _, a := range t.Nodes() {
		if data := observe(s, func() string { return s.given[a] }); data != "" {
			given[a] = change(packed.Value([]byte(data)))
		}
	}
	if t.Impure || t.Late {
		s.occasional = true
		s.distrust()
	}
	observe(s, s.source.version)
	run := &term.Run{
		Functions: s.builtIns.on(s.catalog.occasion.PlanTime, false),
		Input: func(reference lang.Reference) (cty.Value, bool) {
			whole, isGiven := given[reference.Addr]
			if !isGiven {
				return cty.NilVal, false
			}
			return Part(whole, reference)
		},
	}
	s.catalog.whileCalling(func() { v, mistakes = run.Value(t) })
	return v, mistakes
}

// Part returns what a reference reads of its node's value. It reports false if the value says nothing about that.
func Part(whole cty.Value, reference lang.Reference) (cty.Value, bool) {
	switch t := whole.Type(); {
	case t == cty.NilType || !t.IsObjectType() || whole.IsNull():
		return cty.NilVal, false
	case reference.Attribute == "":
		return whole, whole.IsKnown()
	case !t.HasAttribute(reference.Attribute):
		return cty.NilVal, false
	}
	return whole.GetAttr(reference.Attribute), true
}

var (
	errNull      = errors.New("may not be null")
	errEphemeral = errors.New("may not be ephemeral, since it decides what is stored")
	errSensitive = errors.New("may not be sensitive, since the addresses of the instances would show it")
)

func (s *Session) count(e *expansion, marked cty.Value) error {
	v, _ := marked.Unmark()
	number, err := convert.Convert(v, cty.Number)
	switch {
	case marked.HasMark(values.Ephemeral):
		return errEphemeral
	case err != nil:
		return fmt.Errorf("must be a whole number, and is a %s", v.Type().FriendlyName())
	case !number.IsKnown():
		return errUnknown
	case number.IsNull():
		return errNull
	}
	count, isCount := term.IndexOf(number)
	if !isCount {
		return errors.New("must be a whole number that is not negative")
	}
	if count > s.maxNodes {
		s.overflow()
		count = 0
	}
	e.keys = make([]addr.Step, count)
	for i := range e.keys {
		e.keys[i] = addr.Step{Index: i, IsIndex: true}
	}
	return nil
}

// overflow ends the load, since the root declares too many resources.
func (s *Session) overflow() {
	s.overflows = true
	s.distrust()
}

func (e *expansion) enabled(v cty.Value) error {
	flag, err := convert.Convert(v, cty.Bool)
	switch {
	case v.HasMark(values.Ephemeral):
		return errEphemeral
	case v.IsMarked():
		return errSensitive
	case err != nil:
		return fmt.Errorf("must be true or false, and is a %s", v.Type().FriendlyName())
	case !flag.IsKnown():
		return errUnknown
	case flag.IsNull():
		return errNull
	case flag.True():
		e.keys = []addr.Step{{}}
	}
	return nil
}

func (e *expansion) forEach(v cty.Value) error {
	t := v.Type()
	switch {
	case v.HasMark(values.Ephemeral):
		return errEphemeral
	case v.IsMarked():
		return errSensitive
	case v.IsNull():
		return errNull
	case t != cty.DynamicPseudoType && !lang.IsKeyed(t) && !t.IsSetType():
		return fmt.Errorf("must be a map or a set of strings, and is a %s; toset() makes a set", t.FriendlyName())
	case !v.IsKnown() || (t.IsSetType() && !v.IsWhollyKnown()):
		return errUnknown
	case t.IsSetType() && v.LengthInt() > 0 && t.ElementType() != cty.String:
		return fmt.Errorf("must be a map or a set of strings, and is a %s", t.FriendlyName())
	}
	e.isMap = !t.IsSetType()
	e.keys = make([]addr.Step, 0, v.LengthInt())
	for key := range v.Elements() {
		if key.IsNull() {
			return errors.New("may not be a set that holds null")
		}
		e.keys = append(e.keys, addr.Step{Label: key.AsString(), IsKey: true})
	}
	return nil
}

// together returns the value of all the instances of a block, given that of each.
func (e *expansion) together(origin term.Origin, member func(addr.Step) *term.Term) *term.Term {
	if e.pending {
		return term.Unknown().With(e.order())
	}
	names := make([]string, len(e.keys))
	members := make([]*term.Term, len(e.keys))
	for i, key := range e.keys {
		names[i] = key.Label
		members[i] = member(key)
	}
	switch {
	case e.repetition == lang.Count:
		return term.Instances(term.Tuple(members), origin)
	case e.repetition == lang.ForEach:
		return term.Instances(term.Object(names, members), origin)
	case len(members) == 0:
		return term.Constant(cty.NullVal(cty.DynamicPseudoType))
	}
	return members[0]
}
