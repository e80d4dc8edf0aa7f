package resolver

import (
	"slices"

	"cuelang.org/go/cue/token"

	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
)

// The kinds of nodes that the resolver treats apart.
const (
	kindProvider  = "provider"
	kindResource  = "resource"
	kindOutput    = "output"
	kindEphemeral = "ephemeral"
	kindSecretEnv = "secret_env"
	kindAssertion = "assertion"
)

// families maps the definitions of a provider to the kinds of nodes they hold.
var families = map[string]string{"#Resource": kindResource, "#Data": "data", "#Ephemeral": kindEphemeral, "#Function": "call"}

// results maps the kinds that give their readers one value to its name. Readers see the rest in the source.
var results = map[string]string{"call": "result", "env": "value", kindSecretEnv: "value", "remote_outputs": "outputs"}

// pravoKinds maps the definitions of pravo.dev/pravo to the kinds of nodes they declare.
var pravoKinds = map[string]string{"#Output": kindOutput, "#Env": "env", "#SecretEnv": kindSecretEnv, "#RemoteOutputs": "remote_outputs"}

// marker is what a definition of a provider or of pravo makes of a struct.
type marker struct {
	kind, source, typ string
	instance          *vertex
	// family is set on the step between a provider and its types, such as #Resource.
	family bool
}

func (r *resolver) addMarker(v *vertex, c conjunct) {
	if v.marker == nil || *v.marker.marker == *c.marker && len(c.guards) == 0 {
		v.marker = &c
	} else if *v.marker.marker != *c.marker {
		r.strayed = true
		r.problem(v, v.pos(), "declared as both %s and %s", v.marker.marker.describe(), c.marker.describe())
	}
}

func (m *marker) describe() string {
	if m.instance == nil {
		return "a " + m.kind + " " + m.source
	}
	return m.typ + " of " + string(m.instance.addr())
}

func (r *resolver) markerMember(v *vertex, l label, pos token.Pos) *vertex {
	m := *v.marker.marker
	switch {
	case m.family && l.kind == regular:
		m.family, m.typ = false, l.name
		return anonymous(conjunct{marker: &m})
	case m.kind == kindProvider && l.kind == definition:
		if families[l.name] == "" {
			if r.lookup(v, l).exists() {
				return nil
			}
			return flawedVertex(pos, "a provider has #Resource, #Data, #Ephemeral and #Function, but no "+l.name)
		}
		if !r.isNode(v) {
			return flawedVertex(pos, "a provider must be a regular field, such as $random: rnd.#Provider, before its types are used")
		}
		return anonymous(conjunct{marker: &marker{kind: families[l.name], source: m.source, instance: v, family: true}})
	}
	if text := map[string]string{"$kind": m.kind, "$type": m.typ, "$source": m.source}[l.name]; text != "" && l.kind == regular {
		return r.constant(outline.Value{Kind: outline.String, Text: text}, r.rootFrame)
	}
	return nil
}

func identity(node *vertex) outline.Identity {
	m := node.marker.marker
	return outline.Identity{Addr: node.addr(), Kind: m.kind, Source: m.source, Type: m.typ}
}

// inTerritory reports whether v is a place where a node can be declared.
func (r *resolver) inTerritory(v *vertex) bool {
	return v == r.root || v.parent != nil && v.label.visible() && r.inTerritory(v.parent) && !r.isMarked(v.parent)
}

func (r *resolver) isMarked(v *vertex) bool {
	if v == r.root {
		return false
	}
	r.settle(v)
	return v.marker != nil && !v.marker.marker.family && !v.isAlias()
}

func (r *resolver) isNode(v *vertex) bool { return r.inTerritory(v) && r.isMarked(v) }

// holdsNodes reports whether v is a node or has one beneath it, or may when a Shape is decided.
func (r *resolver) holdsNodes(v *vertex) bool {
	if v.holding != unasked || !r.inTerritory(v) {
		return v.holding == yes
	}
	v.holding = no
	if r.isMarked(v) || v.members != nil && (slices.ContainsFunc(r.fields(v), r.holdsNodes) || v.waiting() != nil) {
		v.holding = yes
	}
	return v.holding == yes
}
