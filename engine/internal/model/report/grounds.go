package report

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxGrounds keeps a verdict small enough to go on every page of a plan.
	maxGrounds = 20
	// maxGroundLength bounds the line of one ground, in bytes.
	maxGroundLength = 400
)

// Ground is one reason behind a verdict.
type Ground struct {
	// Subject is what the reason is about, such as an address. It may be empty.
	Subject string `json:"subject,omitempty"`
	Remark  string `json:"remark"`
	// Place is where a policy says so, as FILE:LINE:COLUMN. It may be empty.
	Place string `json:"place,omitempty"`
}

// String words the ground without its place.
func (g Ground) String() string {
	if g.Subject == "" {
		return g.Remark
	}
	return g.Subject + ": " + g.Remark
}

// Kind is the same for grounds that differ only in their subject,
// such as {web, "destroys web"} and {db, "destroys db"}.
func (g Ground) Kind() string {
	if g.Subject == "" {
		return g.Remark
	}
	return strings.ReplaceAll(g.Remark, g.Subject, "")
}

// Grounds is a short list of reasons, and a count of those that it leaves out.
type Grounds struct {
	Listed  []Ground `json:"listed,omitempty"`
	Omitted int      `json:"omitted,omitempty"`
}

// Abridge joins lists into a short one without repeats.
func Abridge(lists ...Grounds) Grounds {
	var all Grounds
	seen := map[Ground]bool{}
	for _, list := range lists {
		all.Omitted += list.Omitted
		for _, ground := range list.Listed {
			if !seen[ground] {
				seen[ground] = true
				all.Listed = append(all.Listed, ground)
			}
		}
	}
	if len(all.Listed) > maxGrounds {
		all.Omitted += len(all.Listed) - maxGrounds
		all.Listed = variedFirst(all.Listed)[:maxGrounds]
	}
	for i, ground := range all.Listed {
		all.Listed[i].Remark = cut(ground.Remark)
	}
	return all
}

// variedFirst orders grounds so that each kind has its turn. Otherwise thirty that say
// "adds a pet" would keep from the approver the last one, which says "opens the safe".
func variedFirst(grounds []Ground) []Ground {
	turn := map[Ground]int{}
	count := map[string]int{}
	for _, ground := range grounds {
		kind := ground.Kind()
		turn[ground] = count[kind]
		count[kind]++
	}
	return slices.SortedStableFunc(slices.Values(grounds), func(a, b Ground) int { return turn[a] - turn[b] })
}

// WithoutPlaces returns the same grounds with their places left out.
func (g Grounds) WithoutPlaces() Grounds {
	g.Listed = slices.Clone(g.Listed)
	for i := range g.Listed {
		g.Listed[i].Place = ""
	}
	return g
}

// Lines words each ground with its place, and ends with the count of those left out.
func (g Grounds) Lines() []string {
	var lines []string
	for _, ground := range g.Listed {
		line := ground.String()
		if ground.Place != "" {
			line += ":\n    " + ground.Place
		}
		lines = append(lines, cut(line))
	}
	if g.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", g.Omitted))
	}
	return lines
}

func cut(text string) string {
	if len(text) <= maxGroundLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxGroundLength], "") + " [cut]"
}
