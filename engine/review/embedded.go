package review

import (
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// deepest bounds the nesting of a document that is compared by structure.
const deepest = 100

// parseDocuments reads two strings as JSON, or else as YAML. It returns no format if a structure cannot stand for
// one of them: {"a": 1, "a": 2} is compared as text, since programs disagree on what it means.
func parseDocuments(before, after string) (format string, was, is value) {
	was, wasJSON := parseJSON(before)
	is, isJSON := parseJSON(after)
	if wasJSON && isJSON {
		return "json", was, is
	}
	was, wasYAML := parseYAML(before)
	if !wasYAML {
		return "", value{}, value{}
	}
	is, isYAML := parseYAML(after)
	return pick(isYAML, "yaml", ""), was, is
}

// parseJSON reads an object or a list.
func parseJSON(source string) (value, bool) {
	start := strings.TrimSpace(source)
	if start == "" || (start[0] != '{' && start[0] != '[') || !json.Valid([]byte(source)) {
		return value{}, false
	}
	p := jsonParser{source: source, decoder: json.NewDecoder(strings.NewReader(source))}
	p.decoder.UseNumber()
	return p.value(0)
}

// jsonParser reads valid JSON, and keeps the order of keys and the spelling of every token.
type jsonParser struct {
	source  string
	decoder *json.Decoder
}

// next returns the next token as it is written, and what it means if it is a string.
func (p jsonParser) next() (spelling, meaning string) {
	start := p.decoder.InputOffset()
	token, _ := p.decoder.Token() // The text is valid.
	meaning, _ = token.(string)
	return strings.TrimLeft(p.source[start:p.decoder.InputOffset()], " \t\r\n,:"), meaning
}

func (p jsonParser) value(depth int) (value, bool) {
	spelling, meaning := p.next()
	switch {
	case depth > deepest || spelling == "":
		return value{}, false
	case spelling == "{":
		return p.object(depth)
	case spelling == "[":
		return p.list(depth)
	case spelling[0] != '"':
		return value{kind: scalar, literal: spelling}.sealed(), true
	default:
		return value{kind: text, literal: meaning, spelling: spelling}.sealed(), true
	}
}

func (p jsonParser) list(depth int) (value, bool) {
	out := value{kind: list}
	for p.decoder.More() {
		item, ok := p.value(depth + 1)
		if !ok {
			return value{}, false
		}
		out.items = append(out.items, item)
	}
	p.next()
	return out.sealed(), true
}

func (p jsonParser) object(depth int) (value, bool) {
	out := value{kind: object, fields: map[string]value{}}
	for p.decoder.More() {
		spelling, name := p.next()
		field, ok := p.value(depth + 1)
		// A label could not show that "Effect" became "\u0045ffect".
		if !ok || spelling != strconv.Quote(name) || !out.put(name, field) {
			return value{}, false
		}
	}
	p.next()
	return out.sealed(), true
}

// put adds a field to an object of a document, unless it has one of that name.
func (v *value) put(name string, field value) bool {
	if _, taken := v.fields[name]; taken {
		return false
	}
	v.fields[name] = field
	v.order = append(v.order, name)
	return true
}

// parseYAML reads mappings or sequences that take several lines. Several documents make a list.
func parseYAML(source string) (value, bool) {
	hasDirective := strings.HasPrefix(source, "%") || strings.Contains(source, "\n%")
	if hasDirective || !strings.Contains(strings.TrimSpace(source), "\n") {
		return value{}, false
	}
	var documents []value
	for decoder := yaml.NewDecoder(strings.NewReader(source)); ; {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(node.Content) != 1 || node.Content[0].Kind == yaml.ScalarNode {
			return value{}, false
		}
		document, ok := yamlValue(node.Content[0], 0)
		if !ok {
			return value{}, false
		}
		documents = append(documents, document)
	}
	if len(documents) == 1 {
		return documents[0], true
	}
	// The literal keeps a stream of documents from being the same as one document that lists them.
	return value{kind: list, items: documents, literal: "---"}.sealed(), len(documents) > 0
}

// yamlValue refuses anchors and tags, with which a line means more than it says.
func yamlValue(node *yaml.Node, depth int) (value, bool) {
	if depth > deepest || node.Anchor != "" || node.Style&yaml.TaggedStyle != 0 {
		return value{}, false
	}
	switch node.Kind {
	case yaml.ScalarNode:
		return yamlScalar(node), true
	case yaml.SequenceNode:
		out := value{kind: list}
		for _, element := range node.Content {
			item, ok := yamlValue(element, depth+1)
			if !ok {
				return value{}, false
			}
			out.items = append(out.items, item)
		}
		return out.sealed(), true
	case yaml.MappingNode:
		return yamlMapping(node, depth)
	default:
		return value{}, false
	}
}

// yamlScalar keeps the quotes apart from the text: no and "no" are different values.
func yamlScalar(node *yaml.Node) value {
	if node.Style == 0 && !strings.Contains(node.Value, "\n") {
		return value{kind: scalar, literal: pick(node.Value == "", "(no value)", node.Value)}.sealed()
	}
	marks := map[yaml.Style]string{
		yaml.SingleQuotedStyle: "in single quotes", yaml.LiteralStyle: "after |", yaml.FoldedStyle: "after >",
	}
	spelling := strings.TrimSpace(strconv.Quote(node.Value) + " " + marks[node.Style])
	return value{kind: text, literal: node.Value, spelling: spelling}.sealed()
}

func yamlMapping(node *yaml.Node, depth int) (value, bool) {
	out := value{kind: object, fields: map[string]value{}}
	for entry := range slices.Chunk(node.Content, 2) {
		key := entry[0]
		// A line of a script, such as "echo note: done", is a mapping too.
		isName := key.Kind == yaml.ScalarNode && key.Anchor == "" && !strings.Contains(key.Value, " ")
		// The keys on and "on" are not the same to every reader.
		name := pick(key.Style == 0, key.Value, "'"+key.Value+"'")
		field, ok := yamlValue(entry[1], depth+1)
		if !isName || key.Style&yaml.TaggedStyle != 0 || !ok || !out.put(name, field) {
			return value{}, false
		}
	}
	return out.sealed(), true
}

// comments lists what may be the comments of a YAML text. One that opens it, such as #cloud-config, has a meaning.
func comments(source string) []string {
	found := []string{strconv.FormatBool(strings.HasPrefix(source, "#"))}
	for line := range strings.Lines(source) {
		if at := strings.IndexByte(line, '#'); at >= 0 {
			found = append(found, line[at:])
		}
	}
	return found
}

// reordering is a place where a document has the same keys as before, in another order.
type reordering struct{ path, was, is string }

// noteOrder looks for keys that changed places in two objects. It looks into their parts too, if they are the same.
func (w *writer) noteOrder(path string, before, after value) {
	if w.document == nil {
		return
	}
	was := keysAlsoIn(before, after)
	is := keysAlsoIn(after, before)
	if !slices.Equal(was, is) {
		found := reordering{path, strings.Join(was, ", "), strings.Join(is, ", ")}
		w.document.reordered = append(w.document.reordered, found)
	}
	if before.digest != after.digest {
		return
	}
	for _, name := range after.order {
		w.noteOrder(fieldPath(path, name), before.fields[name], after.fields[name])
	}
	for i, item := range after.items {
		w.noteOrder(indexPath(path, i), before.items[i], item)
	}
}

func keysAlsoIn(v, other value) (keys []string) {
	for _, name := range v.order {
		if _, shared := other.fields[name]; shared {
			keys = append(keys, label(name))
		}
	}
	return keys
}

// document is a string that is being compared by its structure.
type document struct{ reordered []reordering }

// documentDifference compares two strings by their structure, and reports false if they have none that differs.
func (w *writer) documentDifference(at place, before, after value) bool {
	format, was, is := parseDocuments(before.literal, after.literal)
	if format == "" || was.kind != is.kind || was.literal != is.literal {
		return false
	}
	inner := writer{fold: w.fold, attribute: w.attribute, document: &document{}}
	inner.parts(at, was, is)
	reordered := inner.document.reordered
	if was.digest == is.digest && len(reordered) == 0 {
		return false // Only its text shows how it differs.
	}
	brackets := bracketsOf[was.kind]
	w.add(Open, Changed, at, nil, plain(format+"("+brackets[0]))
	w.rows = append(w.rows, inner.rows...)
	for _, alike := range groupBy(reordered, func(r reordering) [2]string { return [2]string{r.was, r.is} }) {
		paths := make([]string, len(alike))
		for i, r := range alike {
			paths[i] = r.path
		}
		here := place{at.depth + 1, paths[0], "order of keys in " + strings.Join(Names(paths), ", ") + ": "}
		old, now := compareLine(alike[0].was, alike[0].is, w.fold)
		w.add(Note, Changed, here, old, now)
	}
	w.add(Close, Kept, at.unlabelled(), nil, plain(brackets[1]+")"))
	if format == "yaml" && !slices.Equal(comments(before.literal), comments(after.literal)) {
		w.add(Open, Changed, at, nil, plain(`"""`))
		w.rows[len(w.rows)-1].Remark = "the same as text, with its comments"
		w.textDifference(at.within(), before.literal, after.literal)
		w.add(Close, Kept, at.unlabelled(), nil, plain(`"""`))
	}
	return true
}
