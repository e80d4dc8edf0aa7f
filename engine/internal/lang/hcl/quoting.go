package hcl

import (
	"path"
	"slices"
	"strings"

	hcllib "github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

var _ lang.Quoter = Language{}

// Locate returns the path of the blocks that declare a node, which override files repeat, and its module calls.
func (Language) Locate(node *lang.Node) (labels, callers []string) {
	for _, step := range node.Addr.WithoutKeys().Steps() {
		labels = append(labels, step.Label)
	}
	for len(labels) > 2 && labels[0] == "module" {
		callers = append(callers, labels[1])
		labels = labels[2:]
	}
	return append([]string{path.Dir(node.Pos.File)}, labels...), callers
}

// ReadFile returns a file that the evaluation read.
func (Language) ReadFile(src *snapshot.Snapshot, name string) ([]byte, bool) {
	data, err := hclfiles.NewView(src).ReadFile(name)
	return data, err == nil
}

// Sketch lists a file's blocks, and the arguments of its locals and its module calls. A path begins with the
// module's directory, but for those that cross modules: the argument of a call, and the output of a called module.
//
// A worker has parsed the file already, so it is not one whose nesting would end this process.
func (Language) Sketch(file snapshot.File) *lang.Sketch {
	if strings.HasSuffix(file.Path, ".tf.json") || strings.HasSuffix(file.Path, ".tofu.json") {
		return &lang.Sketch{IsData: true}
	}
	if extension := path.Ext(file.Path); extension != ".tf" && extension != ".tofu" {
		return nil
	}
	parsed, problems := hclsyntax.ParseConfig(file.Data, file.Path, hcllib.InitialPos)
	body, ok := parsed.Body.(*hclsyntax.Body)
	if problems.HasErrors() || !ok {
		return nil
	}
	s := &sketcher{Sketch: lang.Sketch{Values: map[lang.Point][]lang.Span{}}, dir: path.Dir(file.Path)}
	for _, block := range body.Blocks {
		s.declare(block)
		for _, label := range block.LabelRanges {
			s.keys = append(s.keys, spanOf(label))
		}
		s.body(block.Body, block.Body.Attributes["for_each"])
	}
	s.literals(file)
	return &s.Sketch
}

type sketcher struct {
	lang.Sketch
	dir string
	// keys are the labels of blocks and the keys of objects, which are no literals.
	keys []lang.Span
}

func spanOf(r hcllib.Range) lang.Span { return lang.Span{Start: r.Start.Byte, End: r.End.Byte} }

func pointOf(r hcllib.Range) lang.Point {
	return lang.Point{Line: r.Start.Line, Column: r.Start.Column}
}

func (s *sketcher) declare(block *hclsyntax.Block) {
	add := func(r hcllib.Range, labels ...string) {
		s.Declarations = append(s.Declarations, lang.Declaration{Span: spanOf(r), Path: labels})
	}
	// No mention leads to these two paths. They are how a person names the whole block.
	addWhole := func(kind string) {
		labels := append([]string{s.dir, kind}, block.Labels...)
		whole := lang.Declaration{Span: spanOf(block.Range()), Path: labels, Divided: true}
		s.Declarations = append(s.Declarations, whole)
	}
	switch block.Type {
	case "locals":
		for name, argument := range block.Body.Attributes {
			add(argument.Range(), s.dir, "local", name)
		}
	case "module":
		addWhole("module")
		for name, argument := range block.Body.Attributes {
			add(argument.Range(), slices.Concat([]string{"module"}, block.Labels, []string{name})...)
		}
	case "variable":
		addWhole("var")
		// Without a default, a variable only passes on what it is given.
		if block.Body.Attributes["default"] != nil || isSecretVariable(block) {
			add(block.Range(), append([]string{s.dir, block.Type}, block.Labels...)...)
			s.variable(block)
		}
	case "resource":
		add(block.Range(), append([]string{s.dir}, block.Labels...)...)
	case "output":
		if s.dir != "." {
			add(block.Range(), append([]string{"output"}, block.Labels...)...)
			break
		}
		fallthrough
	default:
		add(block.Range(), append([]string{s.dir, block.Type}, block.Labels...)...)
	}
}

// variable completes the declaration that was listed last. For a secret variable, it makes a secret of the default,
// and of what the calls of its module give it.
func (s *sketcher) variable(block *hclsyntax.Block) {
	fallback := block.Body.Attributes["default"]
	if fallback != nil {
		s.Declarations[len(s.Declarations)-1].DefaultOf = "var." + strings.Join(block.Labels, ".")
	}
	if isSecretVariable(block) {
		whole := spanOf(block.Range())
		s.Secrets = append(s.Secrets, whole)
		given := append([]string{"module", lang.Caller}, block.Labels...)
		s.Mentions = append(s.Mentions, lang.Mention{At: whole.Start, Path: given})
		return
	}
	if fallback != nil && slices.ContainsFunc(block.Labels, lang.NamesSecret) {
		s.Secrets = append(s.Secrets, spanOf(fallback.Expr.Range()))
	}
}

func isSecretVariable(block *hclsyntax.Block) bool {
	isSet := func(name string) bool {
		argument := block.Body.Attributes[name]
		if argument == nil {
			return false
		}
		value, _ := argument.Expr.Value(nil) // What does not evaluate is taken to be true.
		return !value.RawEquals(cty.False)
	}
	return isSet("sensitive") || isSet("ephemeral")
}

// body notes the arguments and nested blocks of a block. All the blocks of one type are one attribute.
func (s *sketcher) body(body *hclsyntax.Body, forEach *hclsyntax.Attribute) {
	for name, argument := range body.Attributes {
		value := []lang.Span{spanOf(argument.Expr.Range())}
		s.Values[pointOf(argument.Range())] = value
		s.Values[pointOf(argument.Expr.Range())] = value
		s.noteSecretName(name, argument.Expr)
		for _, traversal := range argument.Expr.Variables() {
			s.mention(traversal, forEach)
		}
		_ = hclsyntax.VisitAll(argument.Expr, s.visit) // It reports only what visit does.
	}
	typeOf := func(block *hclsyntax.Block) string {
		if block.Type == "dynamic" && len(block.Labels) > 0 {
			return block.Labels[0]
		}
		return block.Type
	}
	byType := map[string][]lang.Span{}
	for _, block := range body.Blocks {
		byType[typeOf(block)] = append(byType[typeOf(block)], spanOf(block.Range()))
		s.body(block.Body, forEach)
		for _, label := range block.LabelRanges {
			s.keys = append(s.keys, spanOf(label))
		}
	}
	for _, block := range body.Blocks {
		s.Values[pointOf(block.Range())] = byType[typeOf(block)]
	}
}

func (s *sketcher) noteSecretName(name string, value hclsyntax.Expression) {
	_, isName := value.(*hclsyntax.ScopeTraversalExpr)
	if lang.NamesSecret(name) && (isName || len(value.Variables()) == 0) {
		s.Secrets = append(s.Secrets, spanOf(value.Range()))
	}
}

func (s *sketcher) mention(traversal hcllib.Traversal, forEach *hclsyntax.Attribute) {
	var names []string
	for _, step := range traversal[1:] {
		if attribute, ok := step.(hcllib.TraverseAttr); ok {
			names = append(names, attribute.Name)
		}
	}
	at := traversal.SourceRange().Start.Byte
	add := func(labels ...string) { s.Mentions = append(s.Mentions, lang.Mention{At: at, Path: labels}) }
	switch root := traversal.RootName(); {
	case root == "each" && forEach != nil:
		s.Mentions = append(s.Mentions, lang.Mention{At: at, Local: spanOf(forEach.Range()), Loops: true})
	case root == "local" && len(names) > 0:
		add(s.dir, "local", names[0])
	case root == "var" && len(names) > 0:
		add(s.dir, "variable", names[0])
		if s.dir != "." {
			add("module", lang.Caller, names[0])
		}
	case root == "module" && len(names) > 1:
		add("output", names[1])
	}
}

func (s *sketcher) visit(node hclsyntax.Node) hcllib.Diagnostics {
	switch x := node.(type) {
	case *hclsyntax.ObjectConsExpr:
		for _, item := range x.Items {
			if key, _ := item.KeyExpr.Value(nil); key.IsKnown() && !key.IsNull() && key.Type() == cty.String {
				s.keys = append(s.keys, spanOf(item.KeyExpr.Range()))
				s.noteSecretName(key.AsString(), item.ValueExpr)
			}
		}
	case *hclsyntax.FunctionCallExpr:
		s.call(x)
	}
	return nil
}

func (s *sketcher) call(x *hclsyntax.FunctionCallExpr) {
	callee := term.CalleeOf(x)
	if callee == "sensitive" {
		s.Secrets = append(s.Secrets, spanOf(x.Range()))
	}
	if len(x.Args) == 0 || !slices.Contains([]string{"templatefile", "file", "filebase64"}, callee) {
		return
	}
	paths := cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(s.dir), "root": cty.StringVal(".")})
	name, problems := x.Args[0].Value(&hcllib.EvalContext{Variables: map[string]cty.Value{"path": paths}})
	if problems.HasErrors() || !name.IsKnown() || name.IsNull() || name.Type() != cty.String {
		if callee != "templatefile" { // The evaluator names each node's templates.
			s.Mentions = append(s.Mentions, lang.Mention{At: x.Range().Start.Byte, File: lang.SomeFile})
		}
		return
	}
	s.keys = append(s.keys, spanOf(x.Args[0].Range()))
	s.Mentions = append(s.Mentions, lang.Mention{
		At: x.Range().Start.Byte, File: path.Clean(name.AsString()), Template: callee == "templatefile",
	})
}

// literals reads the tokens, since only they tell the text of a template from its directives.
func (s *sketcher) literals(file snapshot.File) {
	slices.SortFunc(s.keys, func(a, b lang.Span) int { return a.Start - b.Start })
	keys := s.keys
	tokens, _ := hclsyntax.LexConfig(file.Data, file.Path, hcllib.InitialPos) // The file has parsed.
	for _, token := range tokens {
		literal := lang.Literal{Span: spanOf(token.Range), Text: string(token.Bytes)}
		for len(keys) > 0 && keys[0].End <= literal.Start {
			keys = keys[1:]
		}
		if len(keys) > 0 && keys[0].Holds(literal.Span) {
			continue
		}
		switch token.Type {
		case hclsyntax.TokenQuotedLit:
			if text, problems := hclsyntax.ParseStringLiteralToken(token); !problems.HasErrors() {
				literal.Text = text
			}
		case hclsyntax.TokenComment:
			literal.IsComment = true
		case hclsyntax.TokenStringLit, hclsyntax.TokenNumberLit:
		default:
			continue
		}
		s.Literals = append(s.Literals, literal)
	}
}
