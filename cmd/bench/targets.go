package main

import "fmt"

// fullSize is the size of the main estate that the targets are set for.
const fullSize = 10_000

// row is some targets that -rows selects together.
type row struct {
	name    string
	targets []target
	// extras are measured with them, and show only in the table of their trial.
	extras []figure
}

// target holds one of plangate's figures to a bound.
type target struct {
	title string
	// against is the figure to compare with: OpenTofu's, or plangate's on a smaller case. It may be zero.
	ours, against figure
	rule          rule
	// bound is a ratio, or for withinMiB a size. Zero is none: the ratio is only shown.
	bound float64
}

// rule says how a figure is held to its bound.
type rule int

const (
	timesFaster rule = iota
	timesTheCost
	timesLessMemory
	withinMiB
)

// allRows returns every row, in the order in which they are measured. Their sizes follow that of the main estate.
func (s settings) allRows() []row {
	resources := s.resources
	sized := func(shape string, atFullSize, least int) subject {
		return subject{shape, max(least, atFullSize*resources/fullSize)}
	}
	pairs := subject{"pairs", resources}
	field := subject{"field", resources}
	shared := subject{"shared", resources}
	loop := sized("loop", 2000, smallestEstate)
	aws := sized("aws", 200, 3*awsServiceSize)
	large := subject{"pairs", 10 * resources}
	both := []tool{inCUE, inHCL}
	// The large estate takes five minutes to create, so it is measured in one language.
	first := inCUE
	if !s.cue {
		first = inHCL
	}

	return []row{
		{name: "warm", targets: append(
			faster(fmt.Sprintf("Warm plan, %d resources", resources), pairs, warmPlan, warmPlan, 1000, both...),
			faster("The same, against `-target`", pairs, warmPlan, targetedPlan, 250, both...)...,
		), extras: []figure{
			{pairs, applyEdit, inCUE}, {pairs, applyEdit, inHCL}, {pairs, applyEdit, openTofu},
			{pairs, encryption, inCUE}, {pairs, trouble, inCUE},
		}},
		{name: "cold", targets: append(
			faster("Cold plan with no change", pairs, coldPlan, coldPlan, 30, inCUE),
			faster("Cold plan with no change", pairs, coldPlan, coldPlan, 15, inHCL)...,
		)},
		{name: "apply", targets: faster("First plan and apply", pairs, firstApply, firstApply, 2.5, both...)},
		{name: "drift", targets: append(
			faster("`drift`, against a refreshing plan", pairs, drift, warmPlan, 2.5, both...),
			faster("The same, against `-refresh-only`", pairs, drift, drift, 0, both...)...,
		)},
		{name: "import", targets: faster("Import, against a cold plan", pairs, stateImport, coldPlan, 1, inHCL)},
		{name: "memory", targets: []target{{
			title: fmt.Sprintf("Peak memory, %d resources, HCL", resources),
			ours:  figure{pairs, peak, inHCL}, against: figure{pairs, peak, openTofu},
			rule: timesLessMemory, bound: 1,
		}}},
		// In HCL, field has the very files of pairs.
		{name: "field", targets: []target{{
			title: "Warm plan, all under one field, CUE",
			ours:  figure{field, warmPlan, inCUE}, against: figure{pairs, warmPlan, openTofu},
			rule: timesFaster, bound: 1000,
		}}},
		{name: "shared", targets: faster(
			"Warm plan, half read one value", shared, warmPlan, warmPlan, 1000, inCUE,
		)},
		{name: "loop", targets: faster(
			fmt.Sprintf("Warm plan, one entry of a loop of %d pairs", loop.resources/2),
			loop, warmPlan, warmPlan, 1000, both...,
		)},
		{name: "aws", targets: append(
			faster(fmt.Sprintf("Warm plan, %d AWS resources", aws.resources), aws, warmPlan, warmPlan, 300, both...),
			faster("A command-line plan after that edit", aws, commandPlan, warmPlan, 5, both...)...,
		)},
		{name: "list", targets: []target{listing(sized("waiting", 1000, smallestEstate))}},
		{name: "group", targets: []target{
			scaling("a join over a group", sized("group", 400, 20)),
			scaling("`$depends_on` a group", sized("after", 400, 20)),
		}},
		{name: "large", targets: []target{footprint(large, first)}},
	}
}

func rowNames() []string {
	var names []string
	for _, r := range (settings{}).allRows() {
		names = append(names, r.name)
	}
	return names
}

// faster sets some work of plangate's, in each language, against some of OpenTofu's on the same estate.
func faster(title string, estate subject, ours, theirs work, times float64, languages ...tool) []target {
	var targets []target
	for _, language := range languages {
		targets = append(targets, target{
			title: title + ", " + string(language),
			ours:  figure{estate, ours, language}, against: figure{estate, theirs, openTofu},
			rule: timesFaster, bound: times,
		})
	}
	return targets
}

func listing(estate subject) target {
	return target{
		title: fmt.Sprintf("`list-plans` with %d waiting, against %d", estate.resources, estate.resources/10),
		ours:  figure{estate, listMany, inCUE}, against: figure{estate, listFew, inCUE},
		rule: timesTheCost, bound: 2,
	}
}

// scaling sets a group with ten times the members and readers against a small one.
func scaling(readers string, small subject) target {
	large := subject{small.shape, 10 * small.resources}
	return target{
		title: fmt.Sprintf("First plan, %s, %d readers and members against %d, CUE",
			readers, large.resources/2, small.resources/2),
		ours: figure{large, firstPlan, inCUE}, against: figure{small, firstPlan, inCUE},
		rule: timesTheCost, bound: 15,
	}
}

func footprint(estate subject, language tool) target {
	return target{
		title: fmt.Sprintf("Peak memory, %d resources, %s", estate.resources, language),
		ours:  figure{estate, peak, language},
		rule:  withinMiB, bound: 2048,
	}
}
