package resolver

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/fault"
)

// fingerprint digests what determines a node, and apart from that, where it is written.
func (r *resolver) fingerprint(d draft) {
	n := d.node
	h := hasher{terms: r.terms}
	h.meaning = appendString(appendRead(nil, outline.Read{Node: n.Identity}), string(n.Instance))
	h.value(&n.Body)
	h.value(&n.Meta)
	sum := sha256.Sum256(h.meaning)
	n.Fingerprint = hex.EncodeToString(sum[:16])

	h.position(n.Pos)
	for _, read := range n.After {
		h.places = appendRead(h.places, read)
		h.position(read.Pos)
	}
	h.places = appendString(appendString(h.places, string(n.From)), strings.Join(n.Files, "\x00"))
	d.found.digest = sha256.Sum256(append(h.places, sum[:]...))
}

type hasher struct {
	terms           map[*outline.Formula]*term
	meaning, places []byte
}

func (h *hasher) position(p fault.Position) {
	h.places = binary.AppendVarint(binary.AppendVarint(appendString(h.places, p.File), int64(p.Line)), int64(p.Column))
}

func (h *hasher) value(v *outline.Value) {
	h.meaning = binary.AppendUvarint(appendString(append(h.meaning, byte(v.Kind)), v.Text), uint64(len(v.Items)))
	h.position(v.Pos)
	for _, related := range v.Related {
		h.position(related)
	}
	if v.Formula != nil {
		for _, read := range v.Formula.Reads {
			h.meaning = appendRead(h.meaning, read)
			h.position(read.Pos)
		}
		if t := h.terms[v.Formula]; t != nil {
			h.meaning = append(h.meaning, t.hash[:]...)
		}
	}
	if v.Kind != outline.Struct {
		for i := range v.Items {
			h.value(&v.Items[i])
		}
		return
	}
	// The order of a struct's fields does not reach a provider.
	order := make([]int, len(v.Keys))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return strings.Compare(v.Keys[a], v.Keys[b]) })
	for _, i := range order {
		h.meaning = appendString(h.meaning, v.Keys[i])
		h.value(&v.Items[i])
	}
}
