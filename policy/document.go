package policy

import (
	"github.com/plangate/plangate/policy/internal/reads"
)

type fields = map[string]*reads.Shape

func object(members fields) *reads.Shape       { return &reads.Shape{Fields: members} }
func listOf(element *reads.Shape) *reads.Shape { return &reads.Shape{List: true, Element: element} }
func oneOf(values ...string) *reads.Shape      { return &reads.Shape{Zero: "", Values: values} }

// ifNamed is for a member that the document gained later. A policy that closes its object,
// or sums all its members, must go on meaning what it did, so only one that names the member sees it.
func ifNamed(shape *reads.Shape) *reads.Shape {
	hidden := *shape
	hidden.OnlyIfNamed = true
	return &hidden
}

var (
	text       = reads.String
	flag       = reads.Bool
	count      = reads.Number
	texts      = listOf(text)
	attributes = &reads.Shape{Map: true}
)

// documentShape is all that a plan document can hold.
var documentShape = object(fields{
	"plan_id": text, "digest": text, "status": text, "actor": text, "reason": text, "command": text,
	"created_at": text, "expires_at": text, "destroy": flag, "refresh": text,
	"tags": {Map: true, Element: text}, "only": texts, "added_dependencies": texts,
	"summary": object(fields{
		"add": count, "change": count, "destroy": count, "read": count, "blast_radius": count,
		"move": ifNamed(count), "import": ifNamed(count), "forget": ifNamed(count),
	}),
	"stats": object(fields{
		"total": count, "reached": count, "skipped": count, "removed": count, "refreshed": count, "drifted": count,
		"within_refresh_age": count, "not_read": count, "ephemeral_opened": count, "functions_called": count,
		"imported": count, "moved": count,
	}),
	"verdict": object(fields{
		"decision": text, "reasons": texts, "min_approvals": count,
		"policies": listOf(object(fields{"name": text, "digest": text, "stored": flag, "violations": texts})),
	}),
	"changes": listOf(changeShape),
	"files":   listOf(object(fields{"path": text, "diff": text})),
	"hints":   texts, "warnings": texts, "stale_reasons": texts, "next": text,
	"approvals": listOf(object(fields{"actor": text, "signed": flag, "at": text, "expires_at": text, "invalid": text})),
	"rejection": object(fields{"actor": text, "reason": text, "at": text}),
})

var changeShape = object(fields{
	"addr": text, "type": text, "provider": text,
	"mode":    oneOf("managed", "data", "output"),
	"action":  oneOf("create", "update", "replace", "delete", "read", "move", "import", "forget", "record", "no-op"),
	"reasons": texts, "requires_replace": texts, "changed": texts, "dependents": texts,
	"before": attributes, "after": attributes,
	"from": text, "import_id": text, "deposed": text,
	"create_before_destroy": flag, "uncertain": flag, "lifts_prevent_destroy": flag, "applied": flag,
	"leaves_behind": ifNamed(text), "shares_with": ifNamed(texts), "unreceived": ifNamed(flag),
	"endangers": ifNamed(texts),
	"reverts":   object(fields{"actor": text, "txn": text}),
	"cause":     listOf(object(fields{"addr": text, "attribute": text, "file": text, "line": count})),
})
