package trace

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

func (w *walker) finishNode(node *outline.Node) {
	node.Files = slices.Sorted(maps.Keys(w.files))
	node.Given = readsOf(slices.Collect(maps.Keys(w.givens)))
	text := appendText(nil, string(node.Addr), node.Kind, node.Source, node.Type, string(node.Instance))
	sum := sha256.Sum256(appendMeaning(appendMeaning(text, &node.Body), &node.Meta))
	node.Fingerprint = hex.EncodeToString(sum[:16])
	w.Nodes = append(w.Nodes, node)
}

func appendText(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(text))), text...)
	}
	return b
}

// appendMeaning appends what a value is, and not where it is written.
func appendMeaning(b []byte, v *outline.Value) []byte {
	b = binary.AppendUvarint(appendText(append(b, byte(v.Kind)), v.Text), uint64(len(v.Items)))
	for _, formula := range []*outline.Formula{v.Formula, v.Check} {
		if formula != nil {
			b = appendText(b, formula.Digest)
		}
	}
	if v.Kind == outline.Reference {
		read := v.Formula.Reads[0]
		b = appendText(b, read.Name(), read.Node.Kind, read.Node.Source, read.Node.Type)
	}
	order := make([]int, len(v.Items))
	for i := range order {
		order[i] = i
	}
	if len(v.Keys) > 0 {
		// The order of a struct's fields does not reach a provider.
		slices.SortFunc(order, func(a, b int) int { return strings.Compare(v.Keys[a], v.Keys[b]) })
	}
	for _, i := range order {
		if len(v.Keys) > 0 {
			b = appendText(b, v.Keys[i])
		}
		b = appendMeaning(b, &v.Items[i])
	}
	return b
}
