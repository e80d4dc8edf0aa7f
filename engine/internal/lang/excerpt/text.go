package excerpt

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Mask makes a secret of every literal that may be a part of an attribute's value.
func (r *Reader) Mask(e Expression) {
	for _, p := range e.pieces() {
		r.maskAll(p)
	}
}

func (r *Reader) maskAll(p Piece) {
	if r.maskedWhole[p] {
		return
	}
	r.maskedWhole[p] = true
	for _, literal := range p.literals() {
		if !literal.IsComment {
			r.mask(p.file, literal)
		}
	}
}

func (r *Reader) mask(f *file, literal lang.Literal) {
	if r.masked[f] == nil {
		r.masked[f] = map[int]bool{}
	}
	r.masked[f][literal.Start] = true
}

// MaskSecrets masks, in the declarations of some nodes, what their syntax shows to be secret, and the literals that
// hold a known secret. It passes their texts to find, which returns the secrets that occur in them.
func (r *Reader) MaskSecrets(nodes []*Node, find func(texts []string) (secrets.Set, error)) error {
	var pieces []Piece
	var texts []string
	seen := map[Piece]bool{}
	for _, node := range nodes {
		for _, p := range slices.Concat(node.Declarations, node.reads) {
			if seen[p] {
				continue
			}
			seen[p] = true
			pieces = append(pieces, p)
			for _, literal := range p.literals() {
				texts = append(texts, literal.Text)
			}
			for _, span := range p.file.secretsAt(p.span) {
				secret := Piece{p.file, span}
				r.Mask(Expression{own: []Piece{secret}, reach: *node.scope.reachOf(secret)})
			}
		}
	}
	found, err := find(texts)
	for _, p := range pieces {
		for _, literal := range p.literals() {
			if found.FoundIn(literal.Text) || lang.SpellsSecret(literal.Text) {
				r.mask(p.file, literal)
			}
		}
	}
	for _, node := range nodes {
		r.maskEchoes(node)
		r.countOperands(node)
	}
	return err
}

// secretsAt returns the secret expressions in a span.
func (f *file) secretsAt(span lang.Span) []lang.Span {
	return within(f.Secrets, span, func(s lang.Span) int { return s.Start })
}

// quoted is the text of a piece.
type quoted struct {
	id string
	// lines are masked. One that had a secret ends in digestMark and the digest of what it was,
	// so that an edit to the secret still shows as an edit.
	lines []string
}

const digestMark = "\x00"

func (r *Reader) quote(p Piece) quoted {
	if known, ok := r.texts[p]; ok {
		return known
	}
	raw := p.indentation() + string(p.file.data[p.span.Start:p.span.End])
	q := quoted{id: r.digest(raw)}
	if p.file.opaque {
		q.lines = []string{"(its content is not shown, since it may be secret)" + digestMark + q.id}
		r.texts[p] = q
		return q
	}
	split := func(text string) []string {
		text = strings.ToValidUTF8(strings.ReplaceAll(text, digestMark, `\0`), "\ufffd")
		return strings.Split(strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\n"), "\n")
	}
	q.lines = split(r.maskedText(p))
	for i, line := range split(raw) {
		if i < len(q.lines) && line != q.lines[i] {
			q.lines[i] += digestMark + r.digest(line)
		}
	}
	r.texts[p] = q
	return q
}

var contentOfLine = regexp.MustCompile(`\S(?:[^\n]*\S)?`)

// maskedText has as many lines as the piece.
func (r *Reader) maskedText(p Piece) string {
	var out strings.Builder
	out.WriteString(p.indentation())
	at := p.span.Start
	for _, literal := range p.literals() {
		if !r.masked[p.file][literal.Start] || literal.Start < at {
			continue
		}
		out.Write(p.file.data[at:literal.Start])
		at = min(literal.End, p.span.End)
		out.Write(contentOfLine.ReplaceAllLiteral(p.file.data[literal.Start:at], []byte(secrets.Placeholder)))
	}
	out.Write(p.file.data[at:p.span.End])
	return out.String()
}

func shown(line string) string {
	line, _, _ = strings.Cut(line, digestMark)
	return line
}

// Quote returns a reference to a declaration.
func (r *Reader) Quote(p Piece) snapshot.Quote {
	first, _ := p.lines()
	return snapshot.Quote{Path: p.file.path, Name: p.file.names[p.span], Line: first, ID: r.quote(p).id}
}

// Stored returns the text of a declaration as it is kept for a later Compare.
func (r *Reader) Stored(p Piece) string { return strings.Join(r.quote(p).lines, "\n") }

// longestQuoted is the most lines that a declaration can have and be repeated in each expression that names it.
const longestQuoted = 30

func (p Piece) isQuotedInExpressions() bool {
	first, last := p.lines()
	return last-first < longestQuoted && !p.file.isData
}

// Quotes reports whether the expression's text holds all of a declaration.
func (e Expression) Quotes(p Piece) bool {
	return p.isQuotedInExpressions() && slices.Contains(e.named, p)
}

// Text returns an expression, and then the declarations that it names. It is empty if the source has no place for it.
func (r *Reader) Text(e Expression) string {
	var lines []string
	add := func(p Piece, lead string) {
		indentation := p.indentation()
		for i, line := range r.quote(p).lines {
			if i > 0 {
				lead = ""
			}
			lines = append(lines, lead+strings.TrimPrefix(shown(line), indentation))
		}
	}
	for _, p := range e.own {
		add(p, "")
	}
	left := map[Piece]bool{}
	for _, p := range outermost(e.named) {
		left[p] = !r.showsInstead(e, p)
	}
	for _, p := range e.named { // The nearest come first.
		if !left[p] {
			continue
		}
		delete(left, p)
		first, last := p.lines()
		switch {
		case p.file.isData:
			lines = append(lines, "with data from "+p.file.path)
		case !p.isQuotedInExpressions():
			lines = append(lines, fmt.Sprintf("with %s, lines %d to %d", p.file.path, first, last))
		case p.file.Values == nil:
			lines = append(lines, "with "+p.file.path+":")
			add(p, "")
		case p.file.defaults[p.span] != "":
			add(p, "with, unless it is set, ")
		default:
			add(p, "with ")
		}
	}
	for _, p := range outermost(e.looped) {
		if p.file.isData {
			lines = append(lines, "in a loop over data from "+p.file.path)
		}
	}
	operands := r.operandLines(e, strings.Join(lines, "\n"))
	return strings.Join(append(lines, operands...), "\n")
}
