package excerpt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// OperandsPath stands in for a file's path where the text is that of a node's operands.
const OperandsPath = "(values read)"

// operand is a lang.Operand with its line in the node's list.
type operand struct {
	lang.Operand
	line Piece
}

func (o operand) identity() string { return o.Digest + o.Text }

// listOperands writes a node's operands as a text, so that they are stored, compared and masked as its source is.
// That shows an edit wherever it was made: in a variable file, on the command line, or in a file of data.
//
//	content reads each.value.role = "admin"
func (n *Node) listOperands(byAttribute map[string][]lang.Operand) []Piece {
	sketch := &lang.Sketch{}
	var text []byte
	var owners []string
	var all []operand
	for _, attribute := range slices.Sorted(maps.Keys(byAttribute)) {
		for _, o := range byAttribute[attribute] {
			start := len(text)
			text = fmt.Appendf(text, "%s reads %s = ", attribute, o.Name)
			value := lang.Span{Start: len(text)}
			text = append(text, cmp.Or(o.Text, o.Digest)...)
			value.End = len(text)
			text = append(text, '\n')
			sketch.Literals = append(sketch.Literals, lang.Literal{Span: value, Text: o.Text})
			if o.Text == "" || lang.NamesSecret(strings.TrimRight(strings.TrimSuffix(o.Name, ".value"), `"]`)) {
				sketch.Secrets = append(sketch.Secrets, value)
			}
			owners = append(owners, attribute)
			all = append(all, operand{o, Piece{span: lang.Span{Start: start, End: value.End}}})
		}
	}
	if all == nil {
		return nil
	}
	f := newFile(OperandsPath, text, sketch)
	if n.operands == nil {
		n.operands = map[string][]operand{}
	}
	for i, o := range all {
		o.line.file = f
		n.operands[owners[i]] = append(n.operands[owners[i]], o)
	}
	return []Piece{{f, lang.Span{End: len(text)}}}
}

// ownOperands returns, by attribute, the operands that the language has named, and the tags that are set.
func (n *Node) ownOperands(node *lang.Node) map[string][]lang.Operand {
	tags := n.scope.graph.Input.Tags
	byAttribute := map[string][]lang.Operand{}
	for _, attribute := range node.Attributes {
		operands := slices.Clip(attribute.Operands)
		for _, name := range n.tagsOf(attribute) {
			operands = append(operands, lang.Operand{Name: "tag " + name, Text: strconv.Quote(tags[name])})
		}
		if len(operands) > 0 {
			byAttribute[attribute.Name] = operands
		}
	}
	return byAttribute
}

// tagsOf names the tags that are set, and that an attribute may draw on.
func (n *Node) tagsOf(attribute lang.Attribute) (names []string) {
	tags := n.scope.graph.Input.Tags
	if len(tags) == 0 {
		return nil
	}
	for _, p := range n.Expression(attribute).pieces() {
		for _, m := range p.mentions() {
			if _, isSet := tags[m.Tag]; isSet && m.Tag != "" {
				names = append(names, m.Tag)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// MaskData masks the files of data that an expression draws on, and then its operands too.
// It is for a value that is secret, whose secret may have come from such a file.
func (r *Reader) MaskData(e Expression) {
	files := slices.DeleteFunc(e.pieces(), func(p Piece) bool { return !p.file.isData })
	for _, p := range files {
		r.maskAll(p)
	}
	for _, o := range e.operands {
		if len(files) > 0 {
			r.maskAll(o.line)
		}
	}
}

// maskEchoes masks the operands that hold a masked literal of their node, or a value from the environment.
func (r *Reader) maskEchoes(n *Node) {
	if n.operands == nil {
		return
	}
	var hidden []string
	for _, setting := range r.graph.Input.Settings {
		if setting.From == snapshot.FromEnv && setting.Text != "" {
			hidden = append(hidden, setting.Text)
		}
	}
	for _, p := range n.Declarations {
		hidden = append(hidden, r.maskedTexts(p)...)
	}
	for _, operands := range n.operands {
		for _, o := range operands {
			if slices.ContainsFunc(hidden, func(text string) bool { return echoes(o.Text, text) }) {
				r.maskAll(o.line)
			}
		}
	}
}

// maskedTexts returns the masked literals of a declaration.
func (r *Reader) maskedTexts(p Piece) []string {
	texts, known := r.hiddenIn[p]
	if known || p.file.path == OperandsPath || p.file.isData {
		return texts
	}
	for _, literal := range p.literals() {
		if r.masked[p.file][literal.Start] {
			texts = append(texts, literal.Text)
		}
	}
	r.hiddenIn[p] = texts
	return texts
}

var notLetters = strings.NewReplacer(`\n`, "", `\t`, "", `\r`, "", "\n", "", "\t", "", "\r", "", " ", "", `"`, "",
	`\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\`, "")

// echoes reports whether an operand, which is spelt as JSON, holds a text or is a part of it.
// A very short text counts only if it is the whole operand.
func echoes(operand, text string) bool {
	const shortest = 4
	operand = notLetters.Replace(operand)
	text = notLetters.Replace(text)
	if min(len(operand), len(text)) < shortest {
		return operand == text
	}
	return strings.Contains(operand, text) || strings.Contains(text, operand)
}

func (r *Reader) isMasked(o operand) bool {
	return r.masked[o.line.file][o.line.literals()[0].Start]
}

// countOperands notes how many of the plan's nodes have each value of an operand that cannot be shown.
func (r *Reader) countOperands(n *Node) {
	for attribute, operands := range n.operands {
		for _, o := range operands {
			if o.IsSecret || !r.isMasked(o) {
				continue
			}
			key := n.operandKey(attribute, o)
			if r.counts[key] == nil {
				r.counts[key] = map[string]int{}
			}
			r.counts[key][o.identity()]++
		}
	}
}

// operandKey is the same for one operand in all the nodes of a loop.
func (n *Node) operandKey(attribute string, o operand) string {
	return joined([]string{n.block, attribute, o.Name})
}

// operandLines says what an expression's operands are, where the quoted source does not.
// Of one that is masked it says how many of its loop's nodes share it, so that an odd one stands out.
func (r *Reader) operandLines(e Expression, quoted string) (lines []string) {
	for _, o := range e.operands {
		varies := strings.HasPrefix(o.Name, "each.") || strings.Contains(o.Name, "[…]")
		counts := r.counts[e.node.operandKey(e.attribute, o)]
		switch {
		case !r.isMasked(o) && (varies || !strings.Contains(quoted+"\n", "= "+o.Text+"\n")):
			lines = append(lines, "where "+o.Name+" = "+o.Text)
		case !r.isMasked(o) || len(counts) < 2:
		case counts[o.identity()] == 1:
			lines = append(lines, "where "+o.Name+" is not shown, and no other change has its value")
		default:
			lines = append(lines, fmt.Sprintf("where %s is not shown, and %d changes have its value",
				o.Name, counts[o.identity()]))
		}
	}
	return lines
}

// showsInstead reports whether a declaration only gives a default, and the operands show the value that counts.
func (r *Reader) showsInstead(e Expression, declaration Piece) bool {
	name := declaration.file.defaults[declaration.span]
	if name == "" || len(e.operands) == 0 {
		return false
	}
	isIt := func(o operand) bool { return o.Name == name && !r.isMasked(o) }
	return slices.ContainsFunc(e.operands, isIt) || !slices.ContainsFunc(e.operands, r.isMasked)
}

// Repeats reports whether a difference in a node's operands says only what the others do: each value that comes
// stands on a line that comes in one of them.
func (d *Difference) Repeats(others []*Difference) bool {
	if d.Path != OperandsPath {
		return false
	}
	var coming strings.Builder
	for _, other := range others {
		if other.Path != OperandsPath {
			coming.WriteString(strings.Join(other.Changed, "\n"))
		}
	}
	return coming.Len() > 0 && !slices.ContainsFunc(d.Changed, func(line string) bool {
		_, value, _ := strings.Cut(line, " = ")
		return line[0] == '+' && !strings.Contains(coming.String(), value)
	})
}
