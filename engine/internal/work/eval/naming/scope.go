package naming

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/state"
)

// Many ids count only within something else. Every function may have a permission with the id "allow-events",
// and every bucket an object with the id "index.html". This file tells such namesakes from one object.

// scopeAttributes tell apart objects of one provider instance that have the same id, whatever their type.
var scopeAttributes = []string{"region", "project", "namespace", "zone", "location", "scalable_dimension"}

// globalAttributes hold a name that no other object has.
var globalAttributes = []string{"arn", "self_link"}

// An attribute refers to another object if it is one of containerWords, or ends in one of referenceEndings.
var (
	containerWords = []string{
		"bucket", "cluster", "database", "schema", "repository", "role", "user", "group", "rule", "backend", "mount",
	}
	referenceEndings = []string{"_id", "_name", "_arn", "_url"}
)

// SameScope reports whether nothing, such as a region, says that two objects of one provider instance are apart.
func SameScope(a, b Texts) bool {
	return !differ(a, b, scopeAttributes) && !differ(a, b, globalAttributes)
}

// SameObject reports whether an object that shares a name with a record's, in one provider instance, is that object.
func SameObject(record *state.Record, object Texts) bool {
	recorded := Recorded(record)
	if recorded.isPart() || object.isPart() {
		return false
	}
	return SameScope(recorded, object) && !differ(recorded, object, containersOf(record, recorded))
}

func differ(a, b Texts, attributes []string) bool {
	return slices.ContainsFunc(attributes, func(attribute string) bool {
		return a[attribute] != "" && b[attribute] != "" && a[attribute] != b[attribute]
	})
}

// containersOf lists the configured attributes that say within what a record's id counts.
// No schema says so. It goes by the best evidence that the record has:
//
//  1. Its identity: {function_name, statement_id} makes those two count, and no other.
//  2. Its ARN: the bucket of an object is in it, and the role of a function is not.
//  3. The names of its attributes: log_group_name refers to another object, and description does not.
func containersOf(record *state.Record, object Texts) []string {
	var configured []string
	for _, attribute := range slices.Sorted(maps.Keys(record.AttributeHashes)) {
		// A scope may be left to the provider's settings, so it is compared only where both objects give it.
		if object[attribute] != "" && !slices.Contains(scopeAttributes, attribute) {
			configured = append(configured, attribute)
		}
	}
	var identity map[string]json.RawMessage
	if record.Object != nil && json.Unmarshal(record.Object.Identity, &identity) == nil {
		identifying := slices.DeleteFunc(slices.Clone(configured), func(name string) bool {
			return identity[name] == nil
		})
		if len(identifying) > 0 {
			return identifying
		}
	}
	if IsSetting(record.Type, object) {
		return nil // A bucket has one setting for logging, whatever target_bucket says.
	}
	references := slices.DeleteFunc(configured, func(name string) bool {
		return referredKind(name) == "" || object[name] == object.ID()
	})
	for _, attribute := range globalAttributes {
		if global := object[attribute]; global != "" {
			return slices.DeleteFunc(references, func(name string) bool {
				return !strings.Contains(global, object[name])
			})
		}
	}
	return references
}

// referredKind returns the word for what an attribute refers to, such as "queue" for queue_url, or "".
func referredKind(attribute string) string {
	if slices.Contains(containerWords, attribute) {
		return attribute
	}
	for _, ending := range referenceEndings {
		if stem, found := strings.CutSuffix(attribute, ending); found {
			return stem[strings.LastIndexByte(stem, '_')+1:]
		}
	}
	return ""
}

var typeVersion = regexp.MustCompile(`_v[0-9]+$`)

// IsSetting reports whether an object has the id of a parent, and is only one of its settings.
// An aws_s3_bucket_policy whose id is its bucket is one, and an aws_s3_bucket whose id is its bucket is not.
func IsSetting(typ string, object Texts) bool {
	words := strings.Split(typeVersion.ReplaceAllString(typ, ""), "_")
	last := len(words) - 1
	for attribute, value := range object {
		kind := referredKind(attribute)
		if value != "" && value == object.ID() && kind != words[last] && slices.Contains(words[:last], kind) {
			return true
		}
	}
	return false
}
