package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
)

// Reason is one ground for a change. Its kind says which of the other fields are set.
type Reason struct {
	Kind ReasonKind `json:"kind"`
	// From and To are what something was, and what it is now.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// Nodes are the addresses that the change waits for: the first twenty. MoreNodes counts the rest.
	Nodes     []string `json:"nodes,omitempty"`
	MoreNodes int      `json:"more_nodes,omitempty"`
	// Paths are the attributes that cannot change in place.
	Paths []string `json:"paths,omitempty"`
	// Txn is the apply that was interrupted.
	Txn string `json:"txn,omitempty"`
}

// ReasonKind says what a Reason is about. Plans store these names.
type ReasonKind string

// What the source, the provider or the request changed.
const (
	NewResource             ReasonKind = "new_resource"
	Imported                ReasonKind = "imported"
	StateImported           ReasonKind = "state_imported"
	Moved                   ReasonKind = "moved"                     // From
	TypeChanged             ReasonKind = "type_changed"              // From, To
	SpecificationChanged    ReasonKind = "specification_changed"     // From, To: hashes
	InputsUnknown           ReasonKind = "inputs_unknown"            // Nodes
	ProviderVersionChanged  ReasonKind = "provider_version_changed"  // From, To
	SchemaVersionChanged    ReasonKind = "schema_version_changed"    // From, To
	ProviderInstanceChanged ReasonKind = "provider_instance_changed" // From, To
	ProviderConfigChanged   ReasonKind = "provider_config_changed"
	DependenciesChanged     ReasonKind = "dependencies_changed"
	LifecycleChanged        ReasonKind = "lifecycle_changed"
	NotInPlace              ReasonKind = "not_in_place" // Paths
	Removed                 ReasonKind = "removed"
	PreventDestroy          ReasonKind = "prevent_destroy"
	FullRequested           ReasonKind = "full_requested"
	ReplaceRequested        ReasonKind = "replace_requested"
	DestroyRequested        ReasonKind = "destroy_requested"
	ForgetRequested         ReasonKind = "forget_requested"
	Displaced               ReasonKind = "displaced"  // From
	MovedAway               ReasonKind = "moved_away" // To
	Displaces               ReasonKind = "displaces"
	Kept                    ReasonKind = "kept"
	Triggered               ReasonKind = "triggered" // Nodes
	Converted               ReasonKind = "converted" // From, To
	Unrepeatable            ReasonKind = "unrepeatable"
	ProviderReplaced        ReasonKind = "provider_replaced" // From, To
)

// What an earlier apply left behind.
const (
	ApplyUnfinished   ReasonKind = "apply_unfinished"
	ApplyInterrupted  ReasonKind = "apply_interrupted"  // Txn
	CreateInterrupted ReasonKind = "create_interrupted" // Txn
	NeverRead         ReasonKind = "never_read"
	Tainted           ReasonKind = "tainted"
	HasOldObject      ReasonKind = "has_old_object"
	IsOldObject       ReasonKind = "is_old_object"
	NotConverging     ReasonKind = "not_converging"
	MayBeAffected     ReasonKind = "may_be_affected"
)

// What a read found, now or earlier.
const (
	Drifted        ReasonKind = "drifted"
	DriftedEarlier ReasonKind = "drifted_earlier"
	GoneEarlier    ReasonKind = "gone_earlier"
	OnlyRecordLeft ReasonKind = "only_record_left"
	SweepDiffers   ReasonKind = "sweep_differs"
	SweepGone      ReasonKind = "sweep_gone"
	ProviderPlans  ReasonKind = "provider_plans"
	OnlyNoted      ReasonKind = "only_noted"
)

// Why a record that shows no drift was read, or was not.
const (
	ReadOverdue           ReasonKind = "read_overdue"
	ReadAsInput           ReasonKind = "read_as_input"
	ReadAll               ReasonKind = "read_all"
	ReadForced            ReasonKind = "read_forced"
	UnreadWithinAge       ReasonKind = "unread_within_age"
	UnreadOnRequest       ReasonKind = "unread_on_request"
	UnreadProviderUnknown ReasonKind = "unread_provider_unknown"
)

// Why a data source is read, or an output recorded.
const (
	NewData           ReasonKind = "new_data"
	DataChanged       ReasonKind = "data_changed"
	DataConfigUnknown ReasonKind = "data_config_unknown"
	DataWaits         ReasonKind = "data_waits" // Nodes
	NewOutput         ReasonKind = "new_output"
	OutputChanged     ReasonKind = "output_changed"
)

const (
	specificationChanged = "the specification changed since the last apply"
	readAgain            = "its real state is read again whatever the refresh age"
	plannedUntilApplied  = "it is planned until an apply writes the record"
)

// sentences words the kinds that have no facts.
var sentences = map[ReasonKind]string{
	NewResource:           "not in the state: a new resource",
	Imported:              "not in the state: an existing object is imported",
	StateImported:         "its record is from an imported state, which does not say what source it was made from",
	ProviderConfigChanged: "the non-sensitive configuration of its provider changed",
	DependenciesChanged:   "its dependencies changed",
	LifecycleChanged:      "its lifecycle changed",
	Removed:               "removed from the specification: the state still records it",
	PreventDestroy:        "prevent_destroy is set, so a plan refuses this",
	FullRequested:         "-full: every resource is planned",
	ReplaceRequested:      "replacement requested with -replace",
	DestroyRequested:      "destroy requested: every resource in the state is deleted",
	ForgetRequested:       "forgetting requested: the record is dropped, and the object stays as it is",
	Kept:                  "the source says not to destroy it: the object stays as it is, without a record",
	Unrepeatable:          "it calls a function, such as timestamp, whose result is known only during the apply",
	Displaces:             "the object that has this address now is deleted or forgotten",

	ApplyUnfinished: "the last apply of it did not finish",
	NeverRead:       "the record has no time of a read: an apply could not tell what it did to the node; " + readAgain,
	Tainted:         "its creation failed part of the way, so the object is tainted; replacement required",
	HasOldObject:    "an earlier replacement left an old object to delete",
	IsOldObject:     "an earlier replacement did not delete this old object",
	NotConverging:   "the provider planned another change straight after the last apply: it does not converge",
	MayBeAffected:   "an apply may have changed it by changing another object, and did not read it afterwards",

	Drifted:        "refresh found the real state differs from the state (drift)",
	DriftedEarlier: "an earlier read found the real state differs from the state (drift); " + plannedUntilApplied,
	GoneEarlier:    "an earlier read did not find the object; " + plannedUntilApplied,
	OnlyRecordLeft: "the object does not exist any more, so only its record is deleted",
	SweepDiffers:   "the object differs from the record",
	SweepGone:      "the object does not exist",
	ProviderPlans:  "the provider plans a change, although its source is as it was applied",
	OnlyNoted:      "refresh found only differences that ask for nothing; no drift",

	ReadOverdue:           "refreshed because the record is older than its refresh age; no drift",
	ReadAsInput:           "refreshed because a node that the plan reaches reads it; no drift",
	ReadAll:               "refreshed because -refresh=all was given; no drift",
	ReadForced:            "refreshed whatever its refresh age; no drift",
	UnreadWithinAge:       "refresh skipped: the record is within its refresh age",
	UnreadOnRequest:       "refresh skipped: -refresh=false was given",
	UnreadProviderUnknown: "refresh skipped: the configuration of its provider is known only after apply",

	NewData:           "not in the state: the data source is read while planning",
	DataChanged:       "its arguments or its provider changed: the data source is read while planning",
	DataConfigUnknown: "configuration depends on values known after apply",
	NewOutput:         "not in the state: a new output",
	OutputChanged:     "the output changed",
}

// String words the reason. Policies and programs read these sentences, so they do not change.
func (r Reason) String() string {
	switch r.Kind {
	case Moved:
		return "moved from " + r.From
	case Displaced:
		return "the object of " + r.From + " moves to this address, and no declaration keeps the one that is here"
	case MovedAway:
		return "the object that has this address now moves to " + r.To
	case ProviderReplaced:
		return fmt.Sprintf("provider replaced (%s -> %s)", r.From, r.To)
	case Triggered:
		return "replace_triggered_by names a change of " + r.nodes() + "; replacement required"
	case Converted:
		return fmt.Sprintf("the provider takes the object over from another type (%s -> %s)", r.From, r.To)
	case TypeChanged:
		return fmt.Sprintf("the type changed (%s -> %s); replacement required", r.From, r.To)
	case SpecificationChanged:
		return fmt.Sprintf("%s (hash %s -> %s)", specificationChanged, r.From, r.To)
	case InputsUnknown:
		return "inputs depend on values known only after apply: " + r.nodes()
	case ProviderVersionChanged:
		return fmt.Sprintf("provider version changed (%s -> %s)", r.From, r.To)
	case SchemaVersionChanged:
		return fmt.Sprintf("schema version changed (%s -> %s)", r.From, r.To)
	case ProviderInstanceChanged:
		return fmt.Sprintf("provider instance changed (%s -> %s)", r.From, r.To)
	case NotInPlace:
		return fmt.Sprintf("the provider cannot change %s in place; replacement required", strings.Join(r.Paths, ", "))
	case ApplyInterrupted:
		return r.stopped() + readAgain
	case CreateInterrupted:
		return r.stopped() + "it may have created an object that the state does not hold"
	case DataWaits:
		return "depends on a resource with a pending change: " + r.nodes()
	default:
		return sentences[r.Kind]
	}
}

func (r Reason) stopped() string {
	return fmt.Sprintf("an apply (%s) stopped while this node was locked; ", r.Txn)
}

// Naming returns a reason with Nodes.
func Naming(kind ReasonKind, nodes []addr.Addr) Reason {
	const most = 20
	named := nodes[:min(len(nodes), most)]
	return Reason{Kind: kind, Nodes: addr.Strings(named), MoreNodes: len(nodes) - len(named)}
}

func (r Reason) nodes() string {
	named := strings.Join(r.Nodes, ", ")
	if r.MoreNodes == 0 {
		return named
	}
	return fmt.Sprintf("%s and %d more", named, r.MoreNodes)
}

// Sentences words each reason.
func Sentences(reasons []Reason) []string {
	worded := make([]string, len(reasons))
	for i, reason := range reasons {
		worded[i] = reason.String()
	}
	return worded
}

// routine lists the kinds that say how a plan went about its work, or what the attributes show anyway.
var routine = []ReasonKind{
	ReadOverdue, ReadAsInput, ReadAll, UnreadWithinAge, UnreadOnRequest, UnreadProviderUnknown, NotInPlace,
	OnlyNoted,
}

// MainReasons returns the reasons as a reviewer needs them: without the routine ones, and without hashes.
// A change that has its reasons only in words shows them all, and so does a kind that this build does not know.
func (c Change) MainReasons() []string {
	if len(c.Why) != len(c.Reasons) {
		return c.Reasons
	}
	var main []string
	// While its values are unknown, the hash of a configuration cannot say that it was edited.
	hashChanged := slices.ContainsFunc(c.Why, func(reason Reason) bool { return reason.Kind == SpecificationChanged })
	if c.Detail.Edited() && !hashChanged {
		main = append(main, specificationChanged)
	}
	for i, reason := range c.Why {
		if reason.Kind == SpecificationChanged {
			main = append(main, specificationChanged)
		} else if !slices.Contains(routine, reason.Kind) {
			main = append(main, c.Reasons[i])
		}
	}
	return main
}

// ForPolicies returns the changes as policies see them: with their reasons only in words, and without Detail.
func ForPolicies(changes []Change) []Change {
	changes = slices.Clone(changes)
	for i := range changes {
		changes[i].Why = nil
		changes[i].Detail = Detail{}
	}
	return changes
}

// toolSentences rewords the sentences that name a flag of the command line.
var toolSentences = map[ReasonKind]string{
	FullRequested:    "full is set, so every resource is planned",
	ReplaceRequested: "replace names it",
}

// ReasonsForTools is MainReasons with a tool's arguments in place of flags.
func (c Change) ReasonsForTools() []string {
	c.Reasons = slices.Clone(c.Reasons)
	for i, reason := range c.Why {
		if sentence, ok := toolSentences[reason.Kind]; ok && len(c.Why) == len(c.Reasons) {
			c.Reasons[i] = sentence
		}
	}
	return c.MainReasons()
}
