package plan

import (
	"iter"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/values"
)

// detail says what the projection of a change's values leaves out.
func (p *Plan) detail(c *Change) report.Detail {
	d := report.Detail{Language: p.Language, LastRead: c.LastRead}
	for name, expression := range c.Expressions {
		if expression.Index < 0 || expression.Index >= len(p.Expressions) {
			continue // The plan file is damaged, which its digest will show.
		}
		if d.Expressions == nil {
			d.Expressions = map[string]report.Expression{}
		}
		d.Expressions[name] = report.Expression{Text: p.Expressions[expression.Index], Edited: expression.Edited}
	}
	if c.After == cty.NilVal || (c.Before == cty.NilVal && c.Action != report.Read) {
		return d
	}
	d.Sets = appendSets(appendSets(nil, "", c.Before), "", c.After)
	slices.Sort(d.Sets)
	d.Sets = slices.Compact(d.Sets)
	before := maps.Collect(parts("", c.Before))
	for path, after := range parts("", c.After) {
		if !after.IsMarked() { // Changed names an attribute that is secret as a whole.
			d.ChangedSecrets = appendChangedSecrets(d.ChangedSecrets, path, before[path], after)
		}
	}
	return d
}

// parts yields the elements or attributes of the value at a path, with theirs. A secret value has none.
func parts(path addr.Addr, v cty.Value) iter.Seq2[addr.Addr, cty.Value] {
	return func(yield func(addr.Addr, cty.Value) bool) {
		if v == cty.NilVal || v.IsMarked() || !v.IsKnown() || v.IsNull() || !v.CanIterateElements() {
			return
		}
		keyed := v.Type().IsObjectType() || v.Type().IsMapType()
		index := 0
		for key, element := range v.Elements() {
			var at addr.Addr
			if keyed {
				at = path.Field(key.AsString())
			} else {
				at = path.Index(index)
			}
			if !yield(at, element) {
				return
			}
			index++
		}
	}
}

func appendSets(found []string, path addr.Addr, v cty.Value) []string {
	members := 0
	for at, part := range parts(path, v) {
		members++
		found = appendSets(found, at, part)
	}
	if members > 1 && v.Type().IsSetType() {
		found = append(found, string(path))
	}
	return found
}

func appendChangedSecrets(found []string, path addr.Addr, before, after cty.Value) []string {
	if before == cty.NilVal || !after.ContainsMarked() {
		return found
	}
	if after.IsMarked() {
		if before.IsMarked() && after.IsKnown() && !values.Plain(before).RawEquals(values.Plain(after)) {
			found = append(found, string(path))
		}
		return found
	}
	was := maps.Collect(parts(path, before))
	for at, part := range parts(path, after) {
		found = appendChangedSecrets(found, at, was[at], part)
	}
	return found
}
