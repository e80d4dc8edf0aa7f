package tofutest

import (
	"fmt"
	"slices"
	"strings"
)

// writer makes up the expressions of one declaration.
type writer struct {
	*Root
	d       *declaration
	earlier []*declaration
	// reckless allows expressions that may be refused.
	reckless bool
	// inBlock says that count.index or each may be used.
	inBlock bool
}

func (m *module) writerOf(d *declaration, reckless bool) writer {
	earlier := slices.Clone(m.declarations[:slices.Index(m.declarations, d)])
	return writer{Root: m.root, d: d, earlier: earlier, reckless: reckless, inBlock: true}
}

func fixed(spelt string) text { return func() string { return spelt } }

func format(pattern string, parts ...text) text {
	return func() string {
		spelt := make([]any, len(parts))
		for i, part := range parts {
			spelt[i] = part()
		}
		return fmt.Sprintf(pattern, spelt...)
	}
}

func (w writer) oneOf(choices ...string) string { return choices[w.random.IntN(len(choices))] }

func (w writer) literal() text { return fixed(`"` + w.word("v") + `"`) }

// pick returns an earlier declaration of one of the kinds, or one that is removed if there is none.
func (w writer) pick(kinds ...kind) *declaration {
	fitting := slices.DeleteFunc(slices.Clone(w.earlier), func(d *declaration) bool {
		return !slices.Contains(kinds, d.kind)
	})
	if len(fitting) == 0 {
		return &declaration{removed: true}
	}
	return fitting[w.random.IntN(len(fitting))]
}

// unless spells an expression about a declaration while that is there, and otherwise another.
func unless(d *declaration, otherwise string, spell text) text {
	return func() string {
		if d.removed {
			return otherwise
		}
		return spell()
	}
}

func (w writer) fill() {
	d := w.d
	d.repetition = single
	if d.kind <= call {
		d.repetition = []repetition{single, single, counted, counted, keyed, keyed, enabled}[w.random.IntN(7)]
	}
	outside := w
	outside.inBlock = false
	d.repeat = outside.repeat()
	d.value = w.text(2)
	d.table = w.table()
	d.key = w.literal()
	if d.kind == lookup {
		d.key = w.attribute(w.pick(thing), "name")
	} else if w.oneIn(3) {
		d.key = w.text(0)
	}
	d.dependsOn, d.lifecycle = fixed(""), fixed("")
	if first := w.pick(thing, call); w.oneIn(4) {
		d.dependsOn = unless(first, "", format("  depends_on = [%s]\n", first.address))
	}
	if d.kind == thing && w.oneIn(2) {
		d.lifecycle = w.lifecycle()
	}
}

func (w writer) lifecycle() text {
	const condition = "    %s {\n      condition = %%s != \"never\"\n      error_message = \"It is.\"\n    }\n"
	switch trigger := w.pick(thing); w.random.IntN(4) {
	case 0:
		return fixed("    ignore_changes = [value]\n")
	case 1:
		return unless(trigger, "", func() string {
			if trigger.repetition != single {
				return ""
			}
			return "    replace_triggered_by = [" + trigger.address() + ".value]\n"
		})
	case 2:
		return format(fmt.Sprintf(condition, "precondition"), format(`"${var.in}${%s}"`, w.text(0)))
	}
	return format(fmt.Sprintf(condition, "postcondition"), fixed("self.id"))
}

func (w writer) repeat() text {
	switch other := w.pick(thing); {
	case w.d.repetition == enabled:
		return w.condition()
	case w.d.repetition == keyed:
		return w.table()
	case w.oneIn(3):
		return fixed("var.size")
	case w.oneIn(3): //nolint:gocritic // Each call draws again.
		return format("max(1, length(%s))", w.list(other, "id"))
	}
	return format("(%s) ? "+w.oneOf("1", "2")+" : 0", w.condition())
}

// condition is known while planning, unless the writer is reckless.
func (w writer) condition() text {
	switch {
	case w.reckless && w.oneIn(3):
		return format(`%s != ""`, w.attribute(w.pick(lookup, thing, call), ""))
	case w.oneIn(3):
		return format(`%s != "none"`, w.attribute(w.pick(thing), "name"))
	}
	return fixed(w.oneOf("var.flag", "!var.flag || var.size == 2", "var.size > 0", "var.flag && var.size < 3"))
}

// text returns a string.
func (w writer) text(depth int) text {
	if depth > 0 {
		a, b := w.text(depth-1), w.text(depth-1)
		switch w.random.IntN(9) {
		case 0, 1:
			return format(`"${%s}+${%s}"`, a, b)
		case 2:
			return format("(%s ? %s : %s)", w.condition(), a, b)
		case 3:
			return format(w.oneOf("coalesce(%s, %s)", `format("%%s_%%s", %s, %s)`, `[%s, %s][1]`,
				`provider::test::join("~", %s, %s)`, `lookup({ a = %s, b = %s }, "a", "")`), a, b)
		case 4:
			return format(`join(",", %s)`, w.list(w.pick(thing, call), ""))
		case 5:
			pattern := w.oneOf(`try(%s["a"].v, %s)`, `join(%[2]s, [for k, e in %[1]s : "${k}=${e.v}"])`)
			return format(pattern, w.table(), a)
		}
	}
	switch choice := w.random.IntN(12); {
	case choice == 0:
		return w.literal()
	case choice == 1:
		return fixed(w.oneOf("var.in", "var.in", "var.secret", `try(var.table["a"].w, "no a")`))
	case choice <= 3 && w.inBlock && w.d.repetition == counted:
		return format(`element(concat(%s, ["last"]), count.index)`, w.list(w.pick(thing), ""))
	case choice <= 4 && w.inBlock && w.d.repetition == keyed:
		return fixed(w.oneOf("each.value.v", "each.value.v", "each.key"))
	case choice == 5:
		local := w.pick(textLocal)
		return unless(local, `"no local"`, local.address)
	}
	return w.attribute(w.pick(thing, thing, call, lookup), "")
}

// attributeName returns a string attribute of a declaration: the one wanted, or else any.
func (w writer) attributeName(d *declaration, wanted string) string {
	switch {
	case d.kind == call:
		return "out"
	case d.kind == lookup:
		return "name"
	case wanted != "":
		return wanted
	}
	return w.oneOf("id", "id", "value", "upper", "name")
}

// withoutEcho takes the mark off a read of upper. It repeats value, so plangate alone may take it for a secret,
// and with it all that is computed from it. The two programs could then not be compared on those values.
func withoutEcho(reference string) string {
	if strings.Contains(reference, ".upper") {
		return "nonsensitive(" + reference + ")"
	}
	return reference
}

// attribute returns an attribute of one instance.
func (w writer) attribute(d *declaration, wanted string) text {
	name := w.attributeName(d, wanted)
	byOwnKey := w.inBlock && !w.oneIn(3)
	unguarded := w.reckless && w.oneIn(4)
	bySplat := w.oneIn(2)
	return unless(d, `"none"`, func() string {
		own := w.d.repetition
		var reference string
		switch {
		case d.repetition == single && d.kind == lookup:
			return fmt.Sprintf(`"${%s.name}:${length(%[1]s.ids) > 0}"`, d.address())
		case d.repetition == single:
			return withoutEcho(d.address() + "." + name)
		case d.repetition == enabled:
			reference = d.address() + "." + name
		case d.repetition == counted && own == counted && byOwnKey && bySplat:
			reference = fmt.Sprintf("element(%s[*].%s, count.index)", d.address(), name)
		case d.repetition == counted && own == counted && byOwnKey:
			reference = d.address() + "[count.index]." + name
		case d.repetition == counted:
			reference = d.address() + "[0]." + name
		case own == keyed && byOwnKey:
			reference = d.address() + "[each.key]." + name
		default:
			reference = d.address() + `["a"].` + name
		}
		if unguarded {
			return withoutEcho(reference)
		}
		return "try(" + withoutEcho(reference) + `, "none")`
	})
}

// list returns an attribute of each instance.
func (w writer) list(d *declaration, wanted string) text {
	name := w.attributeName(d, wanted)
	return unless(d, "[]", func() string {
		splat := d.address() + "[*]." + name
		if d.repetition == keyed {
			splat = "values(" + d.address() + ")[*]." + name
		}
		if name == "upper" {
			return "[for echo in " + splat + " : nonsensitive(echo)]"
		}
		return splat
	})
}

// table returns a map of objects that have a string v.
func (w writer) table() text {
	switch w.random.IntN(7) {
	case 0:
		return fixed("var.table")
	case 1:
		local := w.pick(tableLocal)
		return unless(local, "var.table", local.address)
	case 2:
		return format("merge(%s, { b = { v = %s } })", w.table(), w.text(0))
	case 3:
		return format(`{ for k, e in %s : k => { v = "${e.v}.${%s}" } if k != "c" }`, w.table(), w.text(0))
	case 4:
		d := w.pick(thing, call)
		value := withoutEcho("e." + w.attributeName(d, ""))
		return unless(d, "{}", func() string {
			if d.repetition == keyed {
				return fmt.Sprintf("{ for k, e in %s : k => { v = %s } }", d.address(), value)
			}
			return fmt.Sprintf(`{ for i, e in %s[*] : "k${i}" => { v = %s } }`, d.address(), value)
		})
	case 5:
		return format("(var.flag ? { a = { v = %s } } : {})", w.text(0))
	}
	return format("{ a = { v = %s }, b = { v = %s } }", w.text(0), w.literal())
}
