package merge

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// part is a line, or a piece of one. Two parts match only if they also stand in the same place:
// "size: 1" in the block web is not "size: 1" in the block db.
type part struct {
	text string
	// block is the place of its line, and inLine the place of a piece within that line.
	block, inLine place
}

// place is a digest of the names that lead to a part. It is zero at the top.
type place uint64

var seed = maphash.MakeSeed()

// inside returns the place that a name opens within p. Spacing does not count, since formatters change it.
func (p place) inside(name string) place {
	return place(maphash.String(seed, p.String()+strings.Join(strings.Fields(name), " ")))
}

func (p place) String() string { return strconv.FormatUint(uint64(p), 36) + ":" }

func (p part) isBlank() bool { return strings.TrimSpace(p.text) == "" }

func keysOf(parts []part) []string {
	keys := make([]string, len(parts))
	for i, p := range parts {
		keys[i] = p.block.String() + p.inLine.String() + p.text
	}
	return keys
}

func textOf(parts []part) string {
	var text strings.Builder
	for _, p := range parts {
		text.WriteString(p.text)
	}
	return text.String()
}

// lines splits a text. Every line gets a line end, so that none can run into another.
func lines(text string) []part {
	if !endsLine(text) {
		text += "\n"
	}
	var all []part
	var open openBlocks
	for line := range strings.Lines(text) {
		p := part{text: line}
		if !p.isBlank() {
			p.block = open.take(line)
		}
		all = append(all, p)
	}
	// A blank line belongs with the line that follows it.
	for i := len(all) - 2; i >= 0; i-- {
		if all[i].isBlank() {
			all[i].block = all[i+1].block
		}
	}
	return all
}

func endsLine(text string) bool { return text == "" || strings.HasSuffix(text, "\n") }

// openBlocks holds the lines that the next one may be indented under, the outermost first.
type openBlocks []openBlock

type openBlock struct {
	inside      place
	indentation int
	// isBracket is set if the line ends in an opening bracket. The line that closes that is inside too.
	isBracket bool
}

func (open openBlocks) innermost() openBlock {
	if len(open) == 0 {
		return openBlock{indentation: -1}
	}
	return open[len(open)-1]
}

// take returns the place of the next line that is not blank.
func (open *openBlocks) take(line string) place {
	content := strings.TrimSpace(line)
	indentation := len(line) - len(strings.TrimLeft(line, " \t"))
	var sibling openBlock
	for open.innermost().indentation >= indentation {
		sibling = open.innermost()
		*open = (*open)[:len(*open)-1]
	}
	around := open.innermost().inside
	isBracket := strings.ContainsAny(content[len(content)-1:], "{[(")
	*open = append(*open, openBlock{around.inside(content), indentation, isBracket})
	if sibling.isBracket && strings.ContainsAny(content[:1], "}])") {
		return sibling.inside
	}
	return around
}

// piece matches a separator, or the text up to the next one that is in no string or comment.
var piece = regexp.MustCompile(`[,{}\n]|(?:"(?:[^"\\\n]|\\.)*"|(?://|# ).*|[^,{}\n])+`)

// pieces splits lines further. A piece's place is given by how its line begins, and by the braces around it:
// in web: {disk: {size: 1}}, "size: 1" is within "web:" and "disk:".
func pieces(lines []part) (all []part) {
	for _, line := range lines {
		texts := piece.FindAllString(line.text, -1)
		open := []place{place(0).inside(texts[0])}
		previous := ""
		for _, text := range texts {
			innermost := open[len(open)-1]
			all = append(all, part{text, line.block, innermost})
			if text == "{" {
				open = append(open, innermost.inside(previous))
			} else if text == "}" && len(open) > 1 {
				open = open[:len(open)-1]
			}
			previous = text
		}
	}
	return all
}

// rejoined returns the lines that some pieces make. It reports false if pieces have run into each other,
// as "a: 1" and "b: 2" do when both sides add to {}.
func rejoined(pieces []part) (lines []part, ok bool) {
	for len(pieces) > 0 {
		count := slices.IndexFunc(pieces, func(p part) bool { return p.text == "\n" }) + 1
		line := textOf(pieces[:count])
		hasText := func(p part, text string) bool { return p.text == text }
		if count == 0 || !slices.EqualFunc(pieces[:count], piece.FindAllString(line, -1), hasText) {
			return nil, false
		}
		lines = append(lines, part{text: line, block: pieces[0].block})
		pieces = pieces[count:]
	}
	return lines, true
}
