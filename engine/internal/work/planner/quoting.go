package planner

import (
	"context"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/excerpt"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/model/values"
	"github.com/plangate/plangate/engine/internal/state"
	"github.com/plangate/plangate/engine/internal/work/eval"
)

// Quoting is what a plan needs to quote the source of its nodes.
type Quoting struct {
	Language lang.Quoter
	Cache    *excerpt.Cache
	// Store holds the source that nodes were last applied with.
	Store *state.Store
}

// quoter adds the source of a plan's nodes to it.
type quoter struct {
	*pass
	made   *plan.Plan
	reader *excerpt.Reader
	nodes  []*quotedNode
	// changes holds the plan's, by address.
	changes map[addr.Addr]*plan.Change
	// own indexes the secrets in the plan's values.
	own secrets.Index
}

// quotedNode is a node that the plan changes, or a data source that it asked something new.
type quotedNode struct {
	addr addr.Addr
	// change is nil for such a data source, and node and source are nil for what is no longer declared.
	change *plan.Change
	node   *lang.Node
	source *excerpt.Node
	// edits are its declarations that are not as they were, and differences say how.
	edits       []excerpt.Edit
	differences []*excerpt.Difference
	// wasApplied is set if the state knows the source that it was last applied with.
	wasApplied bool
}

// quote gives the plan its expressions, the differences in its source, and the origins that an apply will store.
// Where a node's own source was edited, that becomes the cause of its change.
func (w *pass) quote(ctx context.Context, made *plan.Plan) error {
	if w.Quoting.Language == nil || w.Destroy || len(made.Changes)+len(made.Lookups) == 0 {
		return nil
	}
	w.ahead.running.Wait()
	q := &quoter{pass: w, made: made}
	q.reader = w.Quoting.Cache.NewReader(w.Quoting.Language, w.Input.Source, w.graph, w.World.SourceDigest)
	q.changes = plan.Index(made.Changes)
	for _, c := range made.Changes {
		q.add(c.Addr, c)
	}
	for _, a := range slices.Sorted(maps.Keys(made.Lookups)) {
		q.add(a, nil)
	}
	if err := q.mask(ctx); err != nil {
		return err
	}
	q.noteOrigins()
	if err := q.compare(ctx); err != nil {
		return err
	}
	texts := map[string]int{}
	for _, n := range q.nodes {
		if n.node != nil {
			edited := q.editedAttributes(n)
			q.noteExpressions(n, edited, texts)
			q.blame(n, edited)
		}
	}
	return nil
}

func (q *quoter) add(a addr.Addr, c *plan.Change) {
	n := &quotedNode{addr: a, change: c}
	if node := q.run.Node(a); node != nil && (c == nil || c.After != cty.NilVal) {
		n.node = node
		n.source = q.reader.Node(node, q.knownReads(n))
	}
	q.nodes = append(q.nodes, n)
}

// knownReads returns the known values that a node's hidden attributes take from other nodes, by attribute.
// In "\(level.value) \(key.hex)", an unknown key would otherwise hide that the level is another now.
func (q *quoter) knownReads(n *quotedNode) map[string][]lang.Operand {
	const most = 10
	var reads map[string][]lang.Operand
	for _, attribute := range q.hidden(n) {
		for _, read := range attribute.Reads[:min(len(attribute.Reads), most)] {
			operand, isKnown := q.operandOf(read)
			if !isKnown {
				continue
			}
			if reads == nil {
				reads = map[string][]lang.Operand{}
			}
			reads[attribute.Name] = append(reads[attribute.Name], operand)
		}
	}
	return reads
}

func (q *quoter) operandOf(read lang.Reference) (operand lang.Operand, isKnown bool) {
	value := q.made.Inputs[read.Addr]
	if c := q.changes[read.Addr]; c != nil {
		value = c.After
	}
	operand.Name = string(read.Addr)
	if read.Attribute != "" {
		value = attributeOf(value, read.Attribute)
		operand.Name += "." + read.Attribute
	}
	if value == cty.NilVal || read.Addr.Owner() != read.Addr {
		return operand, false
	}
	operand.Text, _ = lang.SpellOperand(value)
	return operand, operand.Text != ""
}

// after returns the value that the plan gives the node.
func (q *quoter) after(n *quotedNode) cty.Value {
	if n.change == nil {
		return q.made.Inputs[n.addr]
	}
	return n.change.After
}

// attributeOf returns one attribute of an object, with the object's marks, or cty.NilVal.
func attributeOf(object cty.Value, name string) cty.Value {
	if object == cty.NilVal || object.IsNull() || !object.Type().IsObjectType() || !object.Type().HasAttribute(name) {
		return cty.NilVal
	}
	return object.GetAttr(name)
}

// mask tells the reader which literals are secret.
func (q *quoter) mask(ctx context.Context) error {
	var sources []*excerpt.Node
	for _, n := range q.nodes {
		if n.change != nil && n.change.Before != cty.NilVal && values.Marked(n.change.Before) {
			q.own.Add(n.change.Before)
		}
		if n.node == nil {
			continue
		}
		sources = append(sources, n.source)
		if after := q.after(n); after != cty.NilVal && values.Marked(after) {
			q.own.Add(after)
		}
		for _, attribute := range n.node.Attributes {
			if q.writesSecret(ctx, n, attribute) {
				q.reader.Mask(n.source.Expression(attribute))
			} else if q.isSecret(n, attribute) {
				q.reader.MaskData(n.source.Expression(attribute))
			}
		}
	}
	// A provider's password may be written in a table that resources draw on too.
	for provider := range q.graph.OfKind(lang.Provider) {
		for _, attribute := range provider.Attributes {
			if lang.NamesSecret(attribute.Name) {
				q.reader.Mask(q.reader.Node(provider, nil).Expression(attribute))
			}
		}
	}
	return q.reader.MaskSecrets(sources, func(texts []string) (secrets.Set, error) { return q.secretsIn(ctx, texts) })
}

// secretsIn returns the secrets of the plan, the state and the environment that occur in texts.
func (q *quoter) secretsIn(ctx context.Context, texts []string) (secrets.Set, error) {
	if len(texts) == 0 {
		return nil, nil
	}
	all := make([]cty.Value, len(texts))
	for i, text := range texts {
		all[i] = cty.StringVal(text)
	}
	list := cty.ListVal(all)
	known, err := q.run.KnownSecretsIn(ctx, list)
	return known.And(q.own.Find(list, secrets.Strict)), err
}

// writesSecret reports whether an attribute is secret although it reads no secret, so that the secret is in its text.
//
//	password: "hunter2"                         its literals are masked
//	password: "hunter2-\(shard.result)"         likewise
//	content:  "password = \(generated.result)"  is a template around a secret, and is shown
func (q *quoter) writesSecret(ctx context.Context, n *quotedNode, attribute lang.Attribute) bool {
	if !q.isSecret(n, attribute) || n.source.Expression(attribute).NamesSecret() {
		return false
	}
	return !slices.ContainsFunc(attribute.Reads, func(read lang.Reference) bool {
		if upstream := q.run.Node(read.Addr); upstream == nil || upstream.Kind == lang.Value {
			return false // It only computes, so its secret may be a literal too.
		}
		value, err := q.run.Value(ctx, read.Addr, eval.Stored)
		if err == nil && read.Attribute != "" {
			value = attributeOf(value, read.Attribute)
		}
		return err == nil && value != cty.NilVal && values.Marked(value)
	})
}

func (q *quoter) isSecret(n *quotedNode, attribute lang.Attribute) bool {
	value := attributeOf(q.after(n), attribute.Name)
	return (value != cty.NilVal && values.Marked(value)) || q.isWriteOnly(n.node, attribute.Name)
}

// isWriteOnly reports whether an attribute or block may hold a value that no plan keeps.
func (q *quoter) isWriteOnly(node *lang.Node, name string) bool {
	if node.Kind != lang.Resource {
		return false
	}
	t, err := q.World.Schema(node.Source, schema.Resource, node.Type)
	if err != nil {
		return true
	}
	nested := t.Block.Blocks[name]
	if attribute := t.Block.Attributes[name]; attribute != nil {
		if attribute.WriteOnly {
			return true
		}
		nested = attribute.Nested
	}
	if nested == nil {
		return false
	}
	_, writeOnly := nested.Block.Secrets()
	return writeOnly
}

func (q *quoter) noteOrigins() {
	q.made.Origins = map[addr.Addr]snapshot.NodeOrigin{}
	q.made.Quoted = map[string]string{}
	for _, n := range q.nodes {
		if n.node == nil {
			continue
		}
		origin := snapshot.NodeOrigin{Fingerprint: q.World.SourceDigest(n.node.Fingerprint)}
		for _, declaration := range n.source.Declarations {
			quote := q.reader.Quote(declaration)
			origin.Quotes = append(origin.Quotes, quote)
			if _, known := q.made.Quoted[quote.ID]; !known {
				q.made.Quoted[quote.ID] = q.reader.Stored(declaration)
			}
		}
		q.made.Origins[n.addr] = origin
	}
}

// hidden lists the attributes that the source sets, and whose planned values a review cannot show in full.
func (q *quoter) hidden(n *quotedNode) (attributes []lang.Attribute) {
	if n.change == nil || (n.change.Action == report.Record && n.change.Mode != report.Output) {
		return nil
	}
	for _, attribute := range n.node.Attributes {
		value := attributeOf(n.change.After, attribute.Name)
		if value != cty.NilVal && (values.Marked(value) || !value.IsWhollyKnown()) {
			attributes = append(attributes, attribute)
		}
	}
	return attributes
}

// editedAttributes lists the attributes whose source is not as it was last applied. Where no attribute's own lines
// changed, as when an instance of a definition is given another argument, any that is hidden may have.
func (q *quoter) editedAttributes(n *quotedNode) (edited []lang.Attribute) {
	if !n.wasApplied || len(n.differences) == 0 {
		return nil
	}
	for _, attribute := range n.node.Attributes {
		expression := n.source.Expression(attribute)
		if slices.ContainsFunc(n.differences, func(d *excerpt.Difference) bool { return d.Touches(expression) }) {
			edited = append(edited, attribute)
		}
	}
	if edited == nil {
		return q.hidden(n)
	}
	return edited
}

// noteExpressions gives a change the source of its hidden values. texts indexes the plan's expressions.
func (q *quoter) noteExpressions(n *quotedNode, edited []lang.Attribute, texts map[string]int) {
	for _, attribute := range q.hidden(n) {
		text := q.reader.Text(n.source.Expression(attribute))
		if text == "" {
			continue
		}
		if _, known := texts[text]; !known {
			texts[text] = len(q.made.Expressions)
			q.made.Expressions = append(q.made.Expressions, text)
		}
		if n.change.Expressions == nil {
			n.change.Expressions = map[string]plan.Expression{}
		}
		isThis := func(other lang.Attribute) bool { return other.Name == attribute.Name }
		n.change.Expressions[attribute.Name] = plan.Expression{
			Index: texts[text], Edited: slices.ContainsFunc(edited, isThis),
		}
	}
}

// blame makes a node's own edit the cause of its change, in place of a change upstream.
func (q *quoter) blame(n *quotedNode, edited []lang.Attribute) {
	cause, has := q.made.Causes[n.addr]
	if !has || (cause.Upstream == "" && cause.Attribute != "") {
		return
	}
	if n.change != nil && n.change.Action != report.Read {
		differing := plan.Differing(n.change.Before, n.change.After)
		edited = slices.DeleteFunc(slices.Clone(edited), func(attribute lang.Attribute) bool {
			return !slices.Contains(differing, attribute.Name)
		})
	}
	if len(edited) == 0 {
		return
	}
	own := edited[max(0, slices.IndexFunc(edited, func(a lang.Attribute) bool { return a.Name == cause.Attribute }))]
	q.made.Causes[n.addr] = plan.Cause{Attribute: own.Name, File: own.Pos.File, Line: own.Pos.Line}
}
