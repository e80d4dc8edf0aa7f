package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/plangate/plangate/engine/internal/lang/hcl/functions"
	"github.com/plangate/plangate/engine/internal/lang/hcl/outline"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// declaration is a block, a local value, or one argument of a module block.
type declaration struct {
	// name is how expressions refer to it, such as "var.env" or "aws_vpc.main". An argument is "module.NAME:ARGUMENT".
	name string
	// kind is the type of the block that it is, or stands in.
	kind string
	line int
	sum  [sha256.Size]byte

	mentions [][]string
	// parts holds the arguments and nested blocks of a resource or a data source.
	parts []declaration
	// reads and reveals name a function that it calls: one that reads files, and one that can make a secret public.
	reads, reveals string
	// call is set for a module block, and secrecy for a variable.
	call    *call
	secrecy map[string]truth
}

// call is where a module block leads. It is computed if its source or version is no plain string.
type call struct {
	name, source, versions string
	computed               bool
}

// truth is the value of an argument, as far as its text shows it.
type truth int

const (
	unclear truth = iota
	yes
	no
)

// unreadable is the kind of a file that has no outline. Anything may be in it.
const unreadable = "unreadable"

var callArguments = []string{"source", "version", "count", "for_each", "depends_on", "providers", "lifecycle"}

// byHash holds the declarations of the files that were audited last.
var byHash, _ = lru.New[string, []declaration](4096) // Only a size below one is an error.

func declarationsOf(file snapshot.File) []declaration {
	if found, ok := byHash.Get(file.Hash); ok {
		return found
	}
	var found []declaration
	if !outline.Readable(file.Data) {
		found = append(found, declaration{name: file.Hash, kind: unreadable, line: 1})
	}
	for _, block := range outline.Of(file.Data) {
		found = append(found, declarationsIn(block)...)
	}
	byHash.Add(file.Hash, found)
	return found
}

func declarationsIn(block outline.Item) []declaration {
	labels := strings.Join(block.Labels, ".")
	var found []declaration
	switch block.Name {
	case "locals", "terraform":
		prefix := strings.TrimSuffix(block.Name, "s") + "."
		for _, inner := range block.Items {
			found = append(found, declare(prefix+inner.Name, block.Name, inner.Line, inner))
		}
		return found
	case "module":
		return declarationsInCall(block, labels)
	case "variable":
		return []declaration{declareVariable(block, labels)}
	case "resource":
		return []declaration{declareNode(labels, block)}
	case "data":
		return []declaration{declareNode("data."+labels, block)}
	}
	d := declare(block.Name+"."+labels, block.Name, block.Line, block)
	if labels == "" {
		d.name += hex.EncodeToString(d.sum[:]) // Blocks such as moved have no name, so an edit makes another.
	}
	return []declaration{d}
}

func declareNode(name string, block outline.Item) declaration {
	d := declare(name, block.Name, block.Line, block)
	for _, inner := range block.Items {
		d.parts = append(d.parts, declare(inner.Name, block.Name, inner.Line, inner))
	}
	return d
}

func declarationsInCall(block outline.Item, name string) []declaration {
	var found []declaration
	var own []outline.Item
	for _, inner := range block.Items {
		// The block "_" holds arguments too. As part of the call, they reach all of the module.
		if slices.Contains(callArguments, inner.Name) || inner.Name == "_" {
			own = append(own, inner)
			continue
		}
		argument := declare("module."+name+":"+inner.Name, block.Name, inner.Line, inner)
		found = append(found, argument)
	}
	d := declare("module."+name, block.Name, block.Line, own...)
	source, plainSource := block.Literal("source")
	versions, plainVersions := block.Literal("version")
	hasVersions := slices.ContainsFunc(own, func(inner outline.Item) bool { return inner.Name == "version" })
	computed := !plainSource || hasVersions != plainVersions
	d.call = &call{name: name, source: source, versions: versions, computed: computed}
	return append(found, d)
}

func declareVariable(block outline.Item, name string) declaration {
	d := declare("var."+name, block.Name, block.Line, block)
	d.secrecy = map[string]truth{}
	for _, inner := range block.Items {
		if inner.Name == "sensitive" || inner.Name == "ephemeral" {
			d.secrecy[inner.Name] = map[string]truth{"true": yes, "false": no}[inner.Keyword()]
		}
	}
	return d
}

func declare(name, kind string, line int, items ...outline.Item) declaration {
	d := declaration{name: name, kind: kind, line: line}
	var text []byte
	for _, item := range items {
		text = append(text, item.Text()...)
		mentions, called := item.Mentions()
		d.mentions = append(d.mentions, mentions...)
		for _, function := range called {
			if functions.ReadsFiles(function) {
				d.reads = function
			}
			// The template of a templatestring may be computed, and may call nonsensitive.
			if function == "nonsensitive" || function == "templatestring" {
				d.reveals = function
			}
		}
	}
	d.sum = sha256.Sum256(text)
	return d
}
