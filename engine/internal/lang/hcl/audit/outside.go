package audit

import (
	"crypto/sha256"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
)

// metaArguments decide which instances a block has and how, so they bear on all its other arguments.
var metaArguments = []string{"count", "for_each", "provider", "lifecycle"}

// bearing returns the declarations that can hide a change from one plan and let it into the next, and the parts of
// nodes that can. They are what the change reaches, and what those read, as far as the nearest resources:
//
//	endpoint = var.env == "prod" ? local.a : local.b    an edit of local.a depends on var.env
//	name     = "web-${var.env}"                         an edit of another argument does not
//
// other is the version that x is compared with.
func (x *index) bearing(changed []id, other *index) (declarations []id, parts []placed) {
	reached := spread(changed, x.readers, x.isNode)
	isReached := map[id]bool{}
	for _, at := range reached {
		isReached[at] = true
	}
	var from []id
	for _, at := range reached {
		if !x.isNode(at) {
			from = append(from, at)
			continue
		}
		if at.dir != "." {
			from = append(from, id{at.dir, itsCalls})
		}
		for _, part := range x.involved(at, isReached, other) {
			parts = append(parts, part)
			from = append(from, slices.DeleteFunc(x.readBy(at.dir, part), x.isNode)...)
		}
	}
	return slices.DeleteFunc(spread(from, x.reads, x.isNode), x.isNode), parts
}

func (x *index) readBy(dir string, d placed) (read []id) {
	for _, name := range d.mentions {
		read = append(read, x.resolve(dir, name)...)
	}
	return read
}

// involved returns those arguments and nested blocks of a node that have changed, or read something that has.
func (x *index) involved(at id, isReached map[id]bool, other *index) []placed {
	now, was := x.declared[at], other.declared[at]
	if len(now) != 1 || len(was) != 1 || isReached[id{at.dir, itsCalls}] {
		return now
	}
	if !slices.Equal(now[0].partsAlsoIn(was[0]), was[0].partsAlsoIn(now[0])) {
		return now // Parts have changed places, or one is repeated more or less often.
	}
	var meta, parts []placed
	for i := range now[0].parts {
		part := placed{&now[0].parts[i], now[0].file}
		isTouched := !was[0].hasPart(part.sum) ||
			slices.ContainsFunc(x.readBy(at.dir, part), func(read id) bool { return isReached[read] })
		isMeta := slices.Contains(metaArguments, part.name)
		switch {
		case isMeta && isTouched:
			return now
		case isMeta:
			meta = append(meta, part)
		case isTouched:
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 && now[0].sum != was[0].sum && len(now[0].parts) == len(was[0].parts) {
		return now // What has changed is in none of its parts.
	}
	return append(parts, meta...)
}

func (d *declaration) hasPart(sum [sha256.Size]byte) bool {
	return slices.ContainsFunc(d.parts, func(part declaration) bool { return part.sum == sum })
}

// partsAlsoIn returns, in order, the sums of the parts that another version has too.
func (d *declaration) partsAlsoIn(other placed) (sums [][sha256.Size]byte) {
	for _, part := range d.parts {
		if other.hasPart(part.sum) {
			sums = append(sums, part.sum)
		}
	}
	return sums
}

// outside finds the variables, and with withFiles the files, on which the effect of a change depends.
func (x *index) outside(changed []id, other *index, withFiles bool) (found []lang.Finding) {
	declarations, parts := x.bearing(changed, other)
	for _, at := range declarations {
		if _, isVariable := rootVariable(at); !isVariable {
			parts = append(parts, x.declared[at]...)
			continue
		}
		for _, d := range x.declared[at] {
			found = append(found, d.finding(at.name))
		}
	}
	for _, d := range parts {
		if d.reads != "" && withFiles {
			found = append(found, d.finding(d.reads+"()"))
		}
	}
	return found
}

// readingFiles lists the declarations that an edit to a file of data may change.
func (x *index) readingFiles() (ids []id) {
	for at, all := range x.declared {
		if slices.ContainsFunc(all, func(d placed) bool { return d.reads != "" }) {
			ids = append(ids, at)
		}
	}
	return ids
}

// outsideOfData finds the variables on which the effect of an edit to a file of data depends.
func (x *index) outsideOfData() []lang.Finding {
	// Against an index without them, the parts that read files count as changed.
	without := &index{declared: map[id][]placed{}}
	readsFiles := func(part declaration) bool { return part.reads != "" }
	for at, all := range x.declared {
		for _, d := range all {
			rest := *d.declaration
			rest.parts = slices.DeleteFunc(slices.Clone(d.parts), readsFiles)
			without.declared[at] = append(without.declared[at], placed{&rest, d.file})
		}
	}
	return x.outside(x.readingFiles(), without, false)
}
