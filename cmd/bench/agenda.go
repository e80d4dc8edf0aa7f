package main

import (
	"fmt"
	"slices"
	"strings"
)

// agenda is what a run measures.
type agenda struct {
	// subjects is in the order of the trials.
	subjects []subject
	figures  map[figure]bool
	targets  []target
}

func newAgenda(s settings) (*agenda, error) {
	if s.resources < smallestEstate || s.edits < 1 || s.edits >= chainDepth {
		return nil, fmt.Errorf("give at least %d resources, and between 1 and %d edits", smallestEstate, chainDepth-1)
	}
	if s.rows == "" && s.shapes == "" {
		s.shapes = "pairs"
	}
	a := &agenda{figures: map[figure]bool{}}
	for _, name := range split(s.shapes, shapeNames()) {
		if err := a.addShape(s, name); err != nil {
			return nil, err
		}
	}
	for _, name := range split(s.rows, rowNames()) {
		if err := a.addRow(s, name); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// split reads a flag that lists names.
func split(list string, all []string) []string {
	switch list {
	case "":
		return nil
	case "all":
		return all
	default:
		return strings.Split(list, ",")
	}
}

// addShape asks for all the work on one estate.
func (a *agenda) addShape(s settings, name string) error {
	if !slices.Contains(shapeNames(), name) {
		return fmt.Errorf("there is no shape %q", name)
	}
	if name == "chain" && s.resources < 2*chainDepth {
		return fmt.Errorf("give at least %d resources for a chain", 2*chainDepth)
	}
	estate := subject{name, s.resources}
	works := []work{
		firstApply, coldPlan, drift, stateImport, planAfterImport, warmPlan, targetedPlan, applyEdit, peak,
		encryption, trouble,
	}
	for _, w := range works {
		for _, by := range []tool{inCUE, inHCL, openTofu} {
			a.add(s, figure{estate, w, by})
		}
	}
	return nil
}

// addRow asks for the figures of one row's targets.
func (a *agenda) addRow(s settings, name string) error {
	all := s.allRows()
	at := slices.IndexFunc(all, func(r row) bool { return r.name == name })
	if at < 0 {
		return fmt.Errorf("there is no row %q", name)
	}
	for _, goal := range all[at].targets {
		if !s.allows(goal.ours) {
			continue
		}
		a.targets = append(a.targets, goal)
		a.add(s, goal.ours)
		if goal.against != (figure{}) {
			a.add(s, goal.against)
		}
	}
	for _, extra := range all[at].extras {
		a.add(s, extra)
	}
	return nil
}

func (a *agenda) add(s settings, f figure) {
	if !s.allows(f) {
		return
	}
	a.figures[f] = true
	if !slices.Contains(a.subjects, f.subject) {
		a.subjects = append(a.subjects, f.subject)
	}
	// No estate is at its peak before it has been edited on a warm server.
	if f.work == peak || f.work == targetedPlan || f.work == applyEdit {
		a.add(s, figure{f.subject, warmPlan, f.tool})
	}
}

// allows reports whether no flag leaves a figure out.
func (s settings) allows(f figure) bool {
	runs := map[tool]bool{inCUE: s.cue, inHCL: s.hcl, openTofu: s.withPeer}
	switch f.work {
	case coldPlan, drift:
		return runs[f.tool] && !s.warm
	case stateImport, planAfterImport:
		return f.tool == inHCL && s.hcl && s.withPeer && !s.warm
	case encryption:
		return f.tool == inCUE && s.cue && s.encryption
	case trouble:
		return f.tool == inCUE && s.cue && s.trouble
	default:
		return runs[f.tool]
	}
}

// needs reports whether a tool has any work on an estate.
func (a *agenda) needs(estate subject, by tool) bool {
	for f := range a.figures {
		if f.subject == estate && f.tool == by {
			return true
		}
	}
	return false
}
