package reads

import "slices"

// Project returns the parts of a decoded document that the surveyed policy can reach. A field
// that the policy names and the document leaves out gets its zero value, so that a constraint
// on it is tested; one whose presence the policy tests stays out.
func (s *Surveyed) Project(document any) any {
	return project(document, s.root.shape, []*Place{s.root})
}

func project(data any, shape *Shape, places []*Place) any {
	if slices.ContainsFunc(places, func(p *Place) bool { return p.whole }) {
		places = append(slices.Clip(places), everything)
	}
	switch data := data.(type) {
	case []any:
		members := beneath(places, label{kind: anyMember})
		out := make([]any, len(data))
		for i, member := range data {
			out[i] = project(member, shape.Member(""), members)
		}
		return out
	case map[string]any:
		if isMarker(data) {
			return data
		}
		return projectObject(data, shape, places)
	case nil:
		if shape != nil && shape.List {
			return []any{}
		}
	}
	return data
}

// everything stands beneath a place that is read whole.
var everything = &Place{whole: true}

func projectObject(data map[string]any, shape *Shape, places []*Place) map[string]any {
	out := map[string]any{}
	every := beneath(places, label{kind: anyMember})
	for name, member := range data {
		names := func(p *Place) bool { return p.children[label{name: name}] != nil }
		if own := shape.Member(name); own != nil && own.OnlyIfNamed && !slices.ContainsFunc(places, names) {
			continue
		}
		if reached := append(beneath(places, label{name: name}), every...); len(reached) > 0 {
			out[name] = project(member, shape.Member(name), reached)
		}
	}
	if shape == nil || shape.Fields == nil {
		return out
	}
	for _, p := range places {
		for l, child := range p.children {
			if _, present := data[l.name]; present || l.kind != named || child.probed {
				continue
			}
			if zero, ok := shape.Member(l.name).zero(); ok {
				out[l.name] = zero
			}
		}
	}
	return out
}

func beneath(places []*Place, l label) []*Place {
	var found []*Place
	for _, p := range places {
		if p == everything && !slices.Contains(found, p) {
			found = append(found, p)
		} else if child := p.children[l]; child != nil {
			found = append(found, child)
		}
	}
	return found
}
