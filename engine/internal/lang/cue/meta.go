package cue

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/constraint"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
)

func lifecycleOf(fields attributes) *schema.Attribute {
	nested := &schema.Nested{Nesting: schema.Single, Block: &schema.Block{Attributes: fields}}
	return &schema.Attribute{Optional: true, Nested: nested}
}

// metaBlocks describes the fields starting with $ that only some kinds of nodes take.
var metaBlocks = map[lang.Kind]*schema.Block{
	lang.Provider: {Attributes: attributes{"$version": optional(cty.String), "$path": optional(cty.String)}},
	lang.Resource: {Attributes: attributes{
		"$from":   optional(cty.String),
		"$import": optional(cty.String),
		"$lifecycle": lifecycleOf(attributes{
			"create_before_destroy": optional(cty.Bool),
			"prevent_destroy":       optional(cty.Bool),
			"ignore_changes":        optional(cty.DynamicPseudoType),
			"refresh":               optional(cty.String),
		}),
	}},
	lang.Data: {Attributes: attributes{"$lifecycle": lifecycleOf(attributes{"refresh": optional(cty.String)})}},
}

var settingsBlock = &schema.Block{Attributes: attributes{
	"refresh": optional(cty.String),
	"state":   {Nested: stateBlock, Optional: true},
}}

// takeMeta reads the fields of a node that start with $.
func (c *catalog) takeMeta(n *lang.Node, o *outline.Node) []fault.Diagnostic {
	fields := outline.Value{Kind: outline.Struct}
	check := newChecker(n.Addr, n.Pos, &fields)
	for i, name := range o.Meta.Keys {
		value := &o.Meta.Items[i]
		own, fixed := map[string]string{"$kind": string(o.Kind), "$type": o.Type, "$source": o.Source}[name]
		switch {
		case fixed && value.Text == own:
		case name == "$import" && n.Kind == lang.Resource:
			recipeOf(n).importID = value
		default:
			fields.Set(name, *value)
		}
	}
	if len(fields.Keys) == 0 {
		return nil
	}
	meta := check.constant(cmp.Or(metaBlocks[n.Kind], &schema.Block{}))
	if len(check.Problems) > 0 {
		return check.Problems
	}
	if from := text(meta, "$from"); has(meta, "$from") {
		var err error
		n.From, err = addr.Parse(from)
		if err != nil {
			check.Fail(lang.At("$from"), "%v", err)
		}
	}
	if has(meta, "$lifecycle") {
		n.Lifecycle = check.lifecycle(meta.GetAttr("$lifecycle"), recipeOf(n).block)
	}
	n.Path = text(meta, "$path")
	if has(meta, "$version") {
		check.version(text(meta, "$version"), c.packages[n.Source].Version, n.Path)
	}
	return check.Problems
}

func isMeta(name string) bool { return strings.HasPrefix(name, "$") }

func has(v cty.Value, name string) bool {
	return v.Type().HasAttribute(name) && !v.GetAttr(name).IsNull()
}

func text(v cty.Value, name string) string {
	if !has(v, name) {
		return ""
	}
	return v.GetAttr(name).AsString()
}

// constant conforms a source that may not read any node.
func (c *checker) constant(block *schema.Block) cty.Value {
	if len(formulasOf(c.source)) > 0 {
		for i, name := range c.source.Keys {
			if item := &c.source.Items[i]; len(formulasOf(item)) > 0 {
				c.Fail(lang.At(name), "must be known before anything is planned, so it may not read a resource")
			}
		}
		if len(c.Problems) == 0 {
			c.Fail(lang.Place{}, "may not read a resource")
		}
		return cty.NilVal
	}
	c.schema = block
	value, _ := (&evaluation{}).fill(c, c.source, nil, block.ImpliedType(), lang.Place{})
	if len(c.Problems) > 0 {
		return cty.NilVal
	}
	return c.Object(value, block, lang.Place{})
}

var refreshAge = regexp.MustCompile(`^(always|never|([0-9]{1,9}(\.[0-9]+)?(ms|s|m|h|d))+)$`)

func (c *checker) refresh(v cty.Value, p lang.Place) string {
	age := text(v, "refresh")
	if has(v, "refresh") && !refreshAge.MatchString(age) {
		c.Fail(p.Field("refresh"),
			`%q is not a refresh age: write "always", "never", or a duration in ms, s, m, h or d, such as "1h"`, age)
	}
	return age
}

func (c *checker) lifecycle(v cty.Value, block *schema.Block) lang.Lifecycle {
	p := lang.At("$lifecycle")
	out := lang.Lifecycle{
		Refresh:             c.refresh(v, p),
		CreateBeforeDestroy: has(v, "create_before_destroy") && v.GetAttr("create_before_destroy").True(),
	}
	if has(v, "prevent_destroy") {
		out.PreventDestroy = new(v.GetAttr("prevent_destroy").True())
	}
	if !has(v, "ignore_changes") {
		return out
	}
	ignored := v.GetAttr("ignore_changes")
	p = p.Field("ignore_changes")
	out.IgnoreAll = ignored.RawEquals(cty.StringVal("*"))
	if out.IgnoreAll {
		return out
	}
	ignored = c.Typed(ignored, cty.List(cty.String), p)
	if len(c.Problems) > 0 {
		return out
	}
	for i, item := range ignored.AsValueSlice() {
		if path, ok := c.ignoredPath(item, block, p.Index(i)); ok {
			out.IgnoreChanges = append(out.IgnoreChanges, path)
		}
	}
	return out
}

// ignoredPath reads one element of ignore_changes.
func (c *checker) ignoredPath(item cty.Value, block *schema.Block, p lang.Place) (addr.Addr, bool) {
	if item.IsNull() {
		c.Fail(p, "must be the path of an attribute")
		return "", false
	}
	path, err := addr.Parse(item.AsString())
	if err != nil {
		c.Fail(p, "%v", err)
		return "", false
	}
	name := path.Steps()[0].Label
	types := block.ImpliedType().AttributeTypes()
	if _, ok := types[name]; !ok {
		c.Fail(p, "there is no attribute %s%s", name, lang.DidYouMean(name, slices.Collect(maps.Keys(types))))
		return "", false
	}
	return path, true
}

// version checks $version against the version that init has pinned.
func (c *checker) version(wanted, pinned, path string) {
	allowed, err := constraint.Set{}.With(wanted)
	if err != nil {
		c.Fail(lang.At("$version"), `%q is not a version constraint, such as "~> 3.6"`, wanted)
	} else if v, err := version.NewVersion(pinned); err == nil && path == "" && !allowed.AllowsPin(v) {
		c.Fail(lang.At("$version"),
			"version %s is pinned, which %q does not allow; run plangate init -upgrade", pinned, wanted)
	}
}

func settings(source *outline.Value) (lang.Settings, []fault.Diagnostic) {
	if source == nil {
		return lang.Settings{}, nil
	}
	c := newChecker("$settings", source.Pos, source)
	v := c.constant(settingsBlock)
	if len(c.Problems) > 0 || v.IsNull() {
		return lang.Settings{}, c.Problems
	}
	out := lang.Settings{Refresh: c.refresh(v, lang.Place{})}
	if has(v, "state") {
		out.StatePath = text(v.GetAttr("state"), "path")
	}
	return out, c.Problems
}
