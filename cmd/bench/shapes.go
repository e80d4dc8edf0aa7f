package main

import (
	"fmt"
	"slices"
)

const (
	pairsPerFile = 50
	// smallestEstate fills one file.
	smallestEstate = 2 * pairsPerFile
	chainDepth     = 200
	firstMax       = 29999
	// editStep is what one edit takes off a max.
	editStep = 100
)

// estate is a shape's variable part: each pair's max.
type estate []int

// shape writes an estate in both languages. Pair i is a random_integer n<i> and a local_file f<i> that prints it.
type shape struct {
	name, about string
	// whole is set when all the pairs are in one file.
	whole    bool
	cue, hcl func(e estate, from, to int) string
	// edited returns the pair that edit k changes. By default the edits are spread over the estate.
	edited func(e estate, k int) int
	// target is the file of a pair, as OpenTofu addresses it.
	target string
	// sameNames is set if state export gives the nodes of its CUE the addresses of its HCL.
	sameNames bool
	// onAWS is set for a shape that has a service on AWS in place of each pair.
	onAWS bool
}

var shapes = []shape{
	{
		name: "pairs", about: "pairs written out, 100 resources to a file",
		cue: each(cuePair("", own)), hcl: each(hclPair(own)), sameNames: true,
	},
	{
		name: "field", about: "the pairs, all under one field",
		cue: each(cuePair("estate: ", own)), hcl: each(hclPair(own)),
	},
	{
		name: "loop", about: "one comprehension over a map of services",
		whole: true, cue: cueLoop, hcl: hclLoop, target: `local_file.f["s%d"]`,
	},
	{
		name: "chain", about: "the first 200 integers form a chain, and an edit near its head replaces the rest",
		cue: each(cuePair("", chained)), hcl: each(hclPair(chained)), edited: func(_ estate, k int) int { return k },
	},
	{
		name: "shared", about: "every file also reads the first integer, and an edit changes another",
		cue: each(cuePair("", shared)), hcl: each(hclPair(shared)), sameNames: true,
	},
	{
		name: "fanout", about: "every file also reads the first integer, and an edit changes that one",
		cue: each(cuePair("", shared)), hcl: each(hclPair(shared)), edited: func(estate, int) int { return 0 },
	},
	{
		name: "group", about: "the integers are one group, and every file prints one join over all of it",
		whole: true, cue: cueGroup, hcl: hclGroup,
	},
	{
		name: "after", about: "the integers are one group, and every file depends on all of it",
		whole: true, cue: cueAfter, hcl: hclAfter,
	},
}

// rowShapes are only for the rows that need them.
var rowShapes = []shape{
	{
		name: "waiting", about: "pairs written out, and as many plans as resources",
		cue: each(cuePair("", own)), hcl: each(hclPair(own)),
	},
	{
		name: "aws", about: "services of a log group, a role, its policy and a parameter, on moto",
		cue: each(cueService), hcl: each(hclService), sameNames: true, onAWS: true,
	},
}

func shapeNamed(name string) shape {
	all := slices.Concat(shapes, rowShapes)
	return all[slices.IndexFunc(all, func(s shape) bool { return s.name == name })]
}

// entrySize counts the resources that one entry of an estate stands for.
func (s shape) entrySize() int {
	if s.onAWS {
		return awsServiceSize
	}
	return 2
}

// fewestChanges is what one edit changes at least: a parameter, or a pair.
func (s shape) fewestChanges() int {
	if s.onAWS {
		return 1
	}
	return 2
}

// providers returns the text of the main file.
func (s shape) providers() (cue, hcl string) {
	if s.onAWS {
		return cueAWSProvider, hclAWSProvider
	}
	return cueProviders, hclProviders
}

func shapeNames() []string {
	names := make([]string, len(shapes))
	for i, s := range shapes {
		names[i] = s.name
	}
	return names
}

// policy makes the gate read every change, and lets the benchmark's plans through.
const policy = `changes: _
for c in changes if c.action == "delete" {
	require_approval: (c.addr): "deletes \(c.addr)"
}
auto_approve: true
`

// file returns the file that holds pair i: its name without an extension, and its text in both languages.
func (s shape) file(e estate, i int) (name, cue, hcl string) {
	from := i / pairsPerFile * pairsPerFile
	to := min(from+pairsPerFile, len(e))
	if s.whole {
		from = 0
		to = len(e)
	}
	return fmt.Sprintf("part%06d", from), "package estate\n\n" + s.cue(e, from, to), s.hcl(e, from, to)
}
