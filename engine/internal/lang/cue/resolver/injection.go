package resolver

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	slashpath "path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/literal"
	"cuelang.org/go/cue/parser"
	"cuelang.org/go/cue/token"
	"cuelang.org/go/encoding/json"
	"cuelang.org/go/encoding/toml"
	"cuelang.org/go/encoding/yaml"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

var argumentSyntax = regexp.MustCompile(`\s*([^=,]*?)\s*(?:=\s*("(?:[^"\\]|\\.)*"|[^,]*?))?\s*(?:,|$)`)

// arguments splits an attribute such as @tag(env,type=int) into its first word and its options.
func arguments(attribute *ast.Attribute) (first string, options map[string]string) {
	_, body := attribute.Split()
	options = map[string]string{}
	for i, m := range argumentSyntax.FindAllStringSubmatch(body, -1) {
		if i == 0 {
			first = m[1]
		}
		if text, err := literal.Unquote(m[2]); err == nil {
			m[2] = text
		}
		options[m[1]] = m[2]
	}
	return first, options
}

// injected returns the conjuncts that a field's @tag and @embed attributes add to it.
func (r *resolver) injected(field *ast.Field, env *frame) (conjuncts []conjunct) {
	for _, attribute := range field.Attrs {
		var expr ast.Expr
		var err error
		switch name := attribute.Name(); {
		case name == "tag" && env.pkg.suffix == "":
			expr, err = r.tagValue(attribute)
		case name == "embed":
			expr, env, err = r.embedded(attribute, env)
		}
		if err != nil {
			r.current.problems = append(r.current.problems, outline.Diagnose(position(attribute.Pos()), "", "%v", err))
		} else if expr != nil {
			if lit, ok := expr.(*ast.BasicLit); ok {
				lit.ValuePos = attribute.Pos()
			}
			conjuncts = append(conjuncts, conjunct{expr: expr, env: env})
		}
	}
	return conjuncts
}

var numberSyntax = map[string]*regexp.Regexp{
	"int":    regexp.MustCompile(`^-?(0|[1-9][0-9]*)$`),
	"number": regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?$`),
}

func (s *Session) tagValue(attribute *ast.Attribute) (ast.Expr, error) {
	name, options := arguments(attribute)
	text, given := s.request.Tags[name]
	for short := range strings.SplitSeq(options["short"], "|") {
		if _, set := s.request.Tags[short]; set && !given {
			text, given = short, true
		}
	}
	typ := options["type"]
	if variable := options["var"]; !given && variable != "" {
		if text, given = s.request.System[variable]; variable == "rand" {
			typ = "int"
		}
	}
	switch {
	case !given:
		return nil, nil // A tag that is not set adds nothing.
	case typ == "" || typ == "string":
		return ast.NewString(text), nil
	case typ == "bool" && (text == "true" || text == "false"):
		return ast.NewBool(text == "true"), nil
	case numberSyntax[typ] != nil && numberSyntax[typ].MatchString(text):
		return syntax(outline.Value{Kind: outline.Number, Text: text}), nil
	}
	return nil, fmt.Errorf("the value given for tag %s is not of type %s", name, typ)
}

// checkTags refuses the tags that the source does not take, and values of the wrong type.
func (s *Session) checkTags(files []*file) (problems []fault.Diagnostic) {
	names := slices.Clone(s.conditionTags)
	for _, f := range files {
		for _, attribute := range f.tags {
			name, options := arguments(attribute)
			names = append(append(names, name), strings.FieldsFunc(options["short"], func(r rune) bool { return r == '|' })...)
			if _, err := s.tagValue(attribute); err != nil {
				problems = append(problems, outline.Diagnose(position(attribute.Pos()), "", "%v", err))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.request.Tags)) {
		if !slices.Contains(names, name) {
			problems = append(problems, outline.Diagnose(fault.Position{}, "", "no field has the tag %q%s", name, outline.Suggest(name, names)))
		}
	}
	return problems
}

// selects applies a file's @if and @ignore attributes.
func (s *Session) selects(f *file) bool {
	for _, decl := range f.syntax.Decls {
		attribute, ok := decl.(*ast.Attribute)
		if !ok {
			break
		}
		switch name, body := attribute.Split(); name {
		case "ignore":
			return false
		case "if":
			condition, err := parser.ParseExpr("", body)
			return err != nil || s.holds(condition)
		}
	}
	return true
}

func (s *Session) holds(condition ast.Expr) bool {
	switch x := condition.(type) {
	case *ast.Ident:
		s.conditionTags = append(s.conditionTags, x.Name)
		value, set := s.request.Tags[x.Name]
		return set && value != "false"
	case *ast.ParenExpr:
		return s.holds(x.X)
	case *ast.UnaryExpr:
		return !s.holds(x.X)
	case *ast.BinaryExpr:
		left, right := s.holds(x.X), s.holds(x.Y)
		return left && right || x.Op == token.LOR && left != right
	}
	return true
}

// embedded returns the content that an @embed attribute names, and a scope that owes to its files.
func (r *resolver) embedded(attribute *ast.Attribute, env *frame) (ast.Expr, *frame, error) {
	_, options := arguments(attribute)
	dir := slashpath.Dir(slashpath.Join(r.dir, attribute.Pos().Filename()))
	if name := options["file"]; name != "" {
		f := r.files[slashpath.Join(dir, name)]
		if f == nil {
			return nil, env, fmt.Errorf("cannot embed %q: there is no such file within the module", name)
		}
		expr, err := decode(f, options["type"])
		return expr, env.with(&trail{files: []string{f.Path}}), err
	}
	matches, used := &ast.StructLit{}, &trail{}
	for _, path := range slices.Sorted(maps.Keys(r.files)) {
		if ok, _ := slashpath.Match(slashpath.Join(dir, options["glob"]), path); !ok {
			continue
		}
		expr, err := decode(r.files[path], options["type"])
		if err != nil {
			return nil, env, err
		}
		used.files = append(used.files, path)
		matches.Elts = append(matches.Elts, &ast.Field{Label: ast.NewString(strings.TrimPrefix(path, dir+"/")), Value: expr})
	}
	if _, allowed := options["allowEmptyGlob"]; len(matches.Elts) == 0 && !allowed {
		return nil, env, errors.New("@embed needs file=NAME, or a glob=PATTERN that matches a file")
	}
	return matches, env.with(used), nil
}

func decode(f *file, typ string) (expr ast.Expr, err error) {
	if typ == "" {
		typ = strings.TrimPrefix(slashpath.Ext(f.Path), ".")
	}
	switch typ {
	case "text", "txt":
		if expr = ast.NewString(string(f.Data)); !utf8.Valid(f.Data) {
			err = errors.New("it is not UTF-8 text")
		}
	case "binary":
		expr = syntax(outline.Value{Kind: outline.Bytes, Text: string(f.Data)})
	case "json":
		expr, err = json.Extract(f.Path, f.Data)
	case "toml":
		expr, err = toml.NewDecoder(f.Path, bytes.NewReader(f.Data)).Decode()
	case "yaml", "yml":
		var document *ast.File
		if document, err = yaml.Extract(f.Path, f.Data); err == nil {
			expr = &ast.StructLit{Elts: document.Decls}
		}
	default:
		err = errors.New("give it a type: text, binary, json, yaml or toml")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot embed %s: %w", f.Path, err)
	}
	return expr, nil
}
