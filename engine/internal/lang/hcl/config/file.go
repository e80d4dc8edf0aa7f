package config

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/json"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
)

// File is one parsed source file.
type File struct {
	Name string
	// Problems holds its syntax errors, and the blocks that no file may have.
	Problems hcl.Diagnostics
	// Parsed counts the bytes that were not taken over from an earlier version.
	Parsed int

	data   []byte
	items  []*item
	pieces []piece
}

// item is one top-level block, or one local value.
type item struct {
	// key is the declaration's name in a Module, or "" if it has none.
	key string
	// kind is the type of its block, and place where it is named.
	kind  string
	place hcl.Range
	// Either local is set, or else syntax gives a block.
	block *hcl.Block
	local *hcl.Attribute
	// text is set if the block can be parsed again from it. Its syntax is then dropped once it has been read,
	// since that takes a quarter of a worker's memory.
	text string
	// sum covers its text and where that starts.
	sum [sha256.Size]byte
	// overrides names the files that have changed it.
	overrides []string

	// declaration and problems are set when it is first decoded.
	decoded     bool
	declaration Declaration
	problems    hcl.Diagnostics
}

var fileSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "terraform"},
	{Type: "locals"},
	{Type: "moved"},
	{Type: "removed"},
	{Type: "import"},
	{Type: "provider", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "check", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "ephemeral", LabelNames: []string{"type", "name"}},
	{Type: "action", LabelNames: []string{"type", "name"}},
}}

// Parse reads a file in the syntax that its name calls for.
func Parse(name string, data []byte) (hcl.Body, hcl.Diagnostics) {
	if hclfiles.IsJSON(name) {
		file, diags := json.Parse(data, name)
		return file.Body, diags
	}
	file, diags := hclsyntax.ParseConfig(data, name, hcl.InitialPos)
	return file.Body, diags
}

// ParseFile reads a source file. It takes over the unchanged declarations of an earlier version, which may be nil.
func ParseFile(name string, data []byte, earlier *File) *File {
	if earlier != nil {
		if file := earlier.edited(data); file != nil {
			return file
		}
	}
	file := &File{Name: name, Parsed: len(data), data: data}
	body, diags := Parse(name, data)
	if diags.HasErrors() {
		// A second error at one place only follows from the first.
		file.Problems = slices.CompactFunc(diags, func(a, b *hcl.Diagnostic) bool {
			return a.Subject != nil && b.Subject != nil && a.Subject.Start == b.Subject.Start
		})
		return file
	}
	content, diags := body.Content(fileSchema)
	file.Problems = diags
	file.addBlocks(content.Blocks, 0, len(data))
	if earlier != nil {
		reuse(file.items, earlier.items)
	}
	return file
}

func (f *File) add(block *hcl.Block) {
	for i, label := range block.Labels {
		if !hclsyntax.ValidIdentifier(label) {
			f.Problems = append(f.Problems, invalidName(block.LabelRanges[i], block.Type)...)
			return
		}
	}
	switch block.Type {
	case "action":
		f.Problems = append(f.Problems, unsupported(block.DefRange, "An action block",
			"OpenTofu has none either; remove it, and run the action by other means")...)
	case "locals":
		locals, diags := block.Body.JustAttributes()
		f.Problems = append(f.Problems, diags...)
		for _, local := range inOrder(locals) {
			if !hclsyntax.ValidIdentifier(local.Name) {
				f.Problems = append(f.Problems, invalidName(local.NameRange, "local value")...)
			}
			f.items = append(f.items, &item{
				key: "local." + local.Name, kind: block.Type, place: local.NameRange, local: local,
				sum: sumOf(local.Range, f.data),
			})
		}
	default:
		end := block.Body.MissingItemRange()
		native, isNative := block.Body.(*hclsyntax.Body)
		if isNative {
			end = native.SrcRange
		}
		whole := hcl.RangeBetween(block.DefRange, end)
		it := &item{key: keyOf(block), kind: block.Type, place: block.DefRange, block: block, sum: sumOf(whole, f.data)}
		if isNative && block.Type == "resource" {
			it.text = string(whole.SliceBytes(f.data))
		}
		f.items = append(f.items, it)
	}
}

func sumOf(at hcl.Range, data []byte) [sha256.Size]byte {
	text := fmt.Appendf(nil, "%d:%d:", at.Start.Line, at.Start.Column)
	return sha256.Sum256(append(text, at.SliceBytes(data)...))
}

// keyOf returns the name of a block in its module, such as "resource.random_pet.a" or "provider.aws.west".
func keyOf(block *hcl.Block) string {
	if len(block.Labels) == 0 {
		return ""
	}
	key := block.Type + "." + strings.Join(block.Labels, ".")
	if block.Type != "provider" {
		return key
	}
	// Decoding the block reports what is wrong with its alias.
	d := &decoder{}
	content, _ := d.partial(block.Body, schemaOf("alias"))
	if alias := d.text(content, "alias"); alias != "" {
		return key + "." + alias
	}
	return key
}

// reuse puts earlier items, which may have been decoded, in the places of those that equal them.
func reuse(items, earlier []*item) {
	bySum := make(map[[sha256.Size]byte]*item, len(earlier))
	for _, old := range earlier {
		bySum[old.sum] = old
	}
	for i, fresh := range items {
		// In JSON, the text of a block has neither its type nor its labels.
		if old := bySum[fresh.sum]; old != nil && old.key == fresh.key && old.kind == fresh.kind {
			items[i] = old
		}
	}
}

// syntax returns the item's block.
func (it *item) syntax() *hcl.Block {
	if it.block != nil {
		return it.block
	}
	file, _ := hclsyntax.ParseConfig([]byte(it.text), it.place.Filename, it.place.Start) // It has parsed before.
	return file.Body.(*hclsyntax.Body).Blocks[0].AsHCLBlock()
}

// decode sets the item's declaration and problems, unless they are set.
func (it *item) decode() {
	if it.decoded {
		return
	}
	d := &decoder{}
	it.declaration = d.decode(it)
	it.problems = d.problems
	it.decoded = true
	if it.text != "" {
		it.declaration.(*Resource).Body.origin = it
		it.block = nil
	}
}

// isOverride reports whether a file changes the declarations of others, as override.tf and a_override.tf.json do.
func (f *File) isOverride() bool {
	name := strings.TrimSuffix(path.Base(f.Name), ".json")
	name = strings.TrimSuffix(name, path.Ext(name))
	return name == "override" || strings.HasSuffix(name, "_override")
}

func invalidName(at hcl.Range, what string) hcl.Diagnostics {
	return term.Mistake(at, "Invalid name for a "+what,
		"a name starts with a letter or an underscore, and has only letters, digits, underscores and dashes")
}

// unsupported refuses something that OpenTofu or Terraform runs, and plangate does not.
func unsupported(at hcl.Range, what, advice string) hcl.Diagnostics {
	return term.Mistake(at, what+" is not supported by plangate", advice)
}
