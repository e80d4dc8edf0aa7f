package review

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Wrap joins words into lines that fit a terminal when they are indented.
func Wrap(words []string) (lines []string) {
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+len(word) < lineWidth-2 {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// numbered is an address that is split at its last number. width is not 0 if zeros pad the number.
type numbered struct {
	prefix, suffix string
	number, width  int
}

var lastNumber = regexp.MustCompile(`^(.*?)([0-9]{1,9})([^0-9]*)$`)

// Names shortens a list of addresses, and leaves none out: web1, web2, web3, web4 and db are web{1..4} and db.
func Names(addrs []string) []string {
	split := make([]numbered, len(addrs))
	for i, a := range addrs {
		split[i] = numbered{prefix: a, number: -1}
		if parts := lastNumber.FindStringSubmatch(a); parts != nil {
			number, _ := strconv.Atoi(parts[2]) // It is at most nine digits.
			split[i] = numbered{parts[1], parts[3], number, len(parts[2])}
		}
	}
	var names []string
	for _, series := range groupBy(split, func(n numbered) [2]string { return [2]string{n.prefix, n.suffix} }) {
		slices.SortStableFunc(series, func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
		for len(series) > 0 {
			first := series[0]
			run := 1
			for run < len(series) && first.number >= 0 && series[run].digits() == first.plus(run).digits() {
				run++
			}
			if run <= few {
				run = 1
				names = append(names, first.prefix+first.digits()+first.suffix)
			} else {
				last := series[run-1]
				names = append(names, first.prefix+"{"+first.digits()+".."+last.digits()+"}"+first.suffix)
			}
			series = series[run:]
		}
	}
	return names
}

func (n numbered) plus(steps int) numbered {
	n.number += steps
	return n
}

func (n numbered) digits() string {
	if n.number < 0 {
		return ""
	}
	return fmt.Sprintf("%0*d", n.width, n.number)
}

var (
	labelOfAddress = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[^.\[\]"]+`)
	digits         = regexp.MustCompile(`[0-9]+`)
)

// ownNames lists what one rule may copy from an address into a value, from the last label to the first:
// each label, and then the last number in it. For conf.host12 they are host12, 12, conf and none.
func ownNames(addr string) []string {
	var names []string
	for _, name := range slices.Backward(labelOfAddress.FindAllString(addr, -1)) {
		name = strings.Trim(name, `"`)
		number := ""
		if numbers := digits.FindAllString(name, -1); numbers != nil {
			number = numbers[len(numbers)-1]
		}
		names = append(names, name, number)
	}
	return names
}

// pattern is a text with blanks for the names of an address.
type pattern struct {
	// pieces are around the blanks, which hold indexes of ownNames.
	pieces []string
	blanks []int
}

// patternOf blanks each name where it is not part of a longer word or number.
func patternOf(text string, names []string) pattern {
	var p pattern
	start := 0
	for at := 0; at < len(text); at++ {
		found := slices.IndexFunc(names, func(name string) bool {
			return name != "" && strings.HasPrefix(text[at:], name) && apart(text, at) && apart(text, at+len(name))
		})
		if found >= 0 {
			p.pieces = append(p.pieces, text[start:at])
			p.blanks = append(p.blanks, found)
			start = at + len(names[found])
			at = start - 1
		}
	}
	p.pieces = append(p.pieces, text[start:])
	return p
}

// apart reports whether the characters before and at an offset are not both letters, and not both digits.
func apart(text string, at int) bool {
	if at == 0 || at == len(text) || (at > 1 && text[at-2] == '\\') {
		return true
	}
	class := func(c byte) int {
		switch {
		case '0' <= c && c <= '9':
			return 1
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			return 2
		default:
			return 0
		}
	}
	return class(text[at]) == 0 || class(text[at]) != class(text[at-1])
}

// filled returns the text that the pattern gives for those names.
func (p pattern) filled(names []string) string {
	var out strings.Builder
	for i, blank := range p.blanks {
		out.WriteString(p.pieces[i])
		if blank < len(names) {
			out.WriteString(names[blank])
		}
	}
	return out.String() + p.pieces[len(p.blanks)]
}
