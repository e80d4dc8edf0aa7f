package estatetest

import (
	"fmt"
	"strings"
)

// TestProviderSource is where the HCL expects the test provider.
const TestProviderSource = "example.test/plangate/test"

// HCL returns the same estate for OpenTofu, as one file. Its providers come from a mirror of host.
func (e *Estate) HCL(host string) string {
	text := "terraform {\n  required_providers {\n"
	for _, name := range []string{"local", "null", "random", "time"} {
		text += fmt.Sprintf("    %s = { source = \"%s/hashicorp/%[1]s\" }\n", name, host)
	}
	if e.testProvider != "" {
		text += fmt.Sprintf("    test = { source = %q }\n", TestProviderSource)
	}
	text += "  }\n}\n"
	for _, n := range e.nodes {
		text += "\n" + n.hcl()
	}
	return text
}

func (n *node) hcl() string {
	switch n.kind {
	case reading:
		return fmt.Sprintf("data %q %q {\n  filename = %s.filename\n}\n", n.kind.typ, n.name, n.subject.hclAddress(""))
	case parsing:
		return fmt.Sprintf(
			"locals {\n  %s = { result = provider::time::%s(%s.rfc3339) }\n}\n",
			n.name,
			n.kind.typ,
			n.subject.hclAddress(""),
		)
	}
	key, arguments := "", n.kind.fixed(n.size)
	if n.keys != nil {
		key, arguments = "${each.key}", append(arguments, "for_each = toset("+quotedList(n.keys)+")")
	}
	if n.kind == file {
		arguments = append(arguments, `filename = "`+n.filename(key)+`"`)
	}
	if n.kind == thing || n.kind == legacy {
		arguments = append(arguments, `name = "`+n.thingName(key)+`"`)
	}
	if n.parent != nil {
		arguments = append(arguments, "parent = "+n.parent.hclAddress("")+".name")
	}
	input := n.kind.input + " = " + n.hclInput(key)
	if n.kind == nested {
		input = n.kind.block + " { " + input + " }"
		arguments = append(arguments, "attr_map = { for m in "+quotedList(n.members())+" : m => { weight = 2 } }")
		for _, member := range n.members() {
			arguments = append(arguments, fmt.Sprintf("block_set { key = %q }", member))
		}
	}
	arguments = append(arguments, input)
	if n.after != nil {
		arguments = append(arguments, "depends_on = ["+n.after.hclAddress("")+"]")
	}
	arguments = append(arguments, "lifecycle {")
	if n.replacesEarly() {
		arguments = append(arguments, "  create_before_destroy = true")
	}
	if n.ignoreInput {
		arguments = append(arguments, "  ignore_changes = ["+n.kind.inputPath()+"]")
	}
	text := fmt.Sprintf("resource %q %q {\n  %s\n  }\n}\n", n.kind.typ, n.name, strings.Join(arguments, "\n  "))
	if n.movedFrom != "" {
		text += fmt.Sprintf("moved {\n  from = %s.%s\n  to = %s\n}\n", n.kind.typ, n.movedFrom, n.hclAddress(""))
	}
	return text
}

func (n *node) hclInput(key string) string {
	text := key
	for _, p := range n.text {
		switch {
		case p.node == nil:
			text += p.literal
		case p.node.keys == nil:
			text += "${" + p.node.hclAddress("") + "." + p.attribute + "}"
		default:
			text += fmt.Sprintf(`${join(",", [for v in %s : v.%s])}`, p.node.hclAddress(""), p.attribute)
		}
	}
	if n.kind.keyed {
		return `{ k = "` + text + `" }`
	}
	return `"` + text + `"`
}

func (n *node) hclAddress(key string) string {
	switch {
	case n.kind == reading:
		return "data." + n.kind.typ + "." + n.name
	case n.kind == parsing:
		return "local." + n.name
	case key != "":
		return fmt.Sprintf("%s.%s[%q]", n.kind.typ, n.name, key)
	}
	return n.kind.typ + "." + n.name
}
