package plan

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// Plan is everything needed to carry out a set of changes, except the source text.
// It does not change once it is stored.
type Plan struct {
	ID      string    `json:"id,omitempty"`
	Estate  string    `json:"estate"`
	Actor   string    `json:"actor"`
	Reason  string    `json:"reason,omitempty"`
	Command string    `json:"command,omitempty"`
	Created time.Time `json:"created"`

	Destroy bool        `json:"destroy,omitempty"`
	Refresh string      `json:"refresh,omitempty"`
	Only    []addr.Addr `json:"only,omitempty"`
	// StateOnly is set on a plan that edits records as an operator asked. It has no source, and needs no provider.
	StateOnly bool `json:"state_only,omitempty"`

	// Language is report.HCL in an OpenTofu root, and otherwise empty.
	Language     string            `json:"language,omitempty"`
	SourceDigest string            `json:"source_digest"`
	Edits        []snapshot.Edit   `json:"edits,omitempty"`
	Tags         map[string]string `json:"tags,omitempty"`
	System       map[string]string `json:"system,omitempty"`
	// Settings and KeepSecrets are those of the input that was evaluated, and Files is what it asked of the disk.
	Settings    []snapshot.Setting `json:"settings,omitempty"`
	KeepSecrets bool               `json:"keep_secrets,omitempty"`
	Files       []snapshot.Lookup  `json:"files,omitempty"`
	// SecretTags names the tags that set a variable which the source declares secret.
	SecretTags []string `json:"secret_tags,omitempty"`
	// PublicTags names the tags whose values are known to be no secrets.
	PublicTags  []string            `json:"public_tags,omitempty"`
	ChangedTags *report.ChangedTags `json:"changed_tags,omitempty"`
	Proposal
	// Providers maps each provider's source to the version that planned.
	Providers map[string]string `json:"providers"`
	// Revisions holds the revision of every record that a change writes or reads.
	Revisions map[addr.Addr]uint64 `json:"revisions"`
	// Given holds the values that decided which nodes exist.
	Given map[addr.Addr]cty.Value `json:"-"`
	// Inputs holds what the changes read and no change gives: data sources, the environment,
	// other roots, and the resources that stay as they are.
	Inputs map[addr.Addr]cty.Value `json:"-"`
	// Lookups holds the data sources among Inputs that were asked something that their records do not answer.
	// Undeclared lists the records of data sources and calls that the source has dropped.
	// The state hears of both only when the plan is applied.
	Lookups    map[addr.Addr]Lookup `json:"lookups,omitempty"`
	Undeclared []addr.Addr          `json:"undeclared,omitempty"`

	// Changes is in dependency order.
	Changes []*Change `json:"changes"`
	// Causes says, for each node whose value changes, what changed it.
	Causes map[addr.Addr]Cause `json:"causes,omitempty"`
	// Origins holds the source of the changed nodes and of Lookups, which an apply stores, and Quoted its texts by id.
	Origins map[addr.Addr]snapshot.NodeOrigin `json:"origins,omitempty"`
	Quoted  map[string]string                 `json:"quoted,omitempty"`
	// Sources says how that differs from the source that they were last applied with.
	Sources []report.SourceChange `json:"sources,omitempty"`
	// Expressions holds the texts that changes refer to. The nodes of a loop share theirs.
	Expressions []string `json:"expressions,omitempty"`
	// Affected holds the direct dependents in the state of each node in the blast radius.
	Affected map[addr.Addr][]addr.Addr `json:"affected,omitempty"`
	Lists    Lists                     `json:"lists,omitempty"`
	// ShowsBlocks says that people are shown a list's blocks, such as aws_instance.web for all its instances.
	ShowsBlocks bool `json:"shows_blocks,omitempty"`

	Stats    report.Stats `json:"stats"`
	Hints    []string     `json:"hints,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`
}

// Lookup says what a data source was asked, by the hashes that its record keeps.
type Lookup struct {
	ConfigHash   string `json:"config_hash"`
	ProviderHash string `json:"provider_hash"`
}

// Proposal is what checking a plan's edits found. It is empty for a plan without edits.
type Proposal struct {
	// Edited lists the nodes whose source the edits change, sorted.
	Edited []addr.Addr `json:"edited,omitempty"`
	// Unchecked says why the edits may do more than the changes show, if they may.
	Unchecked string `json:"unchecked,omitempty"`
	// Permitted lists what the edits do only because a policy permits it.
	Permitted []Permitted `json:"permitted,omitempty"`
}

// Permitted is a node that proposed files make read Variable anew, or else a provider that they configure.
type Permitted struct {
	Addr     addr.Addr `json:"addr"`
	Variable string    `json:"variable,omitempty"`
}

// Change is one node's pending change.
type Change struct {
	Addr     addr.Addr     `json:"addr"`
	Mode     report.Mode   `json:"mode"`
	Type     string        `json:"type,omitempty"`
	Provider string        `json:"provider,omitempty"`
	Action   report.Action `json:"action"`
	// Reasons is Why in the words that were reviewed and judged. A plan stored without Why has only these.
	Reasons []string        `json:"reasons"`
	Why     []report.Reason `json:"why,omitempty"`

	// Before and After are marked objects, or cty.NilVal where there is none.
	Before cty.Value `json:"-"`
	After  cty.Value `json:"-"`
	// Private and Identity go with Before.
	Private  []byte          `json:"private,omitempty"`
	Identity json.RawMessage `json:"identity,omitempty"`
	// ConfigHash is set when the configuration was wholly known, and so has been validated.
	ConfigHash      string   `json:"config_hash,omitempty"`
	RequiresReplace []string `json:"requires_replace,omitempty"`

	From     addr.Addr `json:"from,omitempty"`
	ImportID string    `json:"import_id,omitempty"`
	// Vacated says that the record at Addr belongs to another change, which moves it away.
	Vacated bool `json:"vacated,omitempty"`
	// Instance is the record's new provider instance, where a StateOnly plan moves the group that holds it.
	Instance addr.Addr `json:"instance,omitempty"`
	// Files lists the local files that the change relies on.
	Files []LocalFile `json:"files,omitempty"`
	// Deposed lists old objects of the node that are still to be deleted.
	Deposed []*Deposed `json:"deposed,omitempty"`
	// Late says that the node's object is deleted after what replaces it, and its dependents, exist.
	Late bool `json:"late,omitempty"`

	Reverts             *report.Reverts `json:"reverts,omitempty"`
	Uncertain           bool            `json:"uncertain,omitempty"`
	LiftsPreventDestroy bool            `json:"lifts_prevent_destroy,omitempty"`
	LeavesBehind        addr.Addr       `json:"leaves_behind,omitempty"`
	SharesWith          []addr.Addr     `json:"shares_with,omitempty"`
	Unreceived          bool            `json:"unreceived,omitempty"`
	Endangers           []addr.Addr     `json:"endangers,omitempty"`

	// Expressions holds the source of the attributes that are unknown or secret.
	Expressions map[string]Expression `json:"expressions,omitempty"`
	// LastRead holds the arguments, masked, that a deferred data source was last read with.
	LastRead report.Attributes `json:"last_read,omitempty"`

	// Reads lists the resources that the change draws values from.
	Reads []addr.Addr `json:"reads,omitempty"`
	// Needs lists the nearest changes upstream, which run first.
	Needs []addr.Addr `json:"needs,omitempty"`
	// Awaits lists the changes that free the file or id which this one takes.
	Awaits []addr.Addr `json:"awaits,omitempty"`
	// Holders lists the nearest dependents in the state that this plan also deletes or replaces.
	Holders []addr.Addr `json:"holders,omitempty"`
	// Dependents lists the resources that depend directly on the node, in the source or the state.
	Dependents []addr.Addr `json:"dependents,omitempty"`
}

// Expression is a report.Expression whose text is at an index of the plan's Expressions.
type Expression struct {
	Index  int  `json:"index"`
	Edited bool `json:"edited,omitempty"`
}

// Deposed is an object that a replacement left behind.
type Deposed struct {
	Key      string          `json:"key"`
	Before   cty.Value       `json:"-"`
	Private  []byte          `json:"private,omitempty"`
	Identity json.RawMessage `json:"identity,omitempty"`
	// Gone is set when a read did not find the object, so that only the record of it is deleted.
	Gone bool `json:"gone,omitempty"`
}

// Cause is one link of a cause chain. Upstream is empty at the edit or drift that started it.
type Cause struct {
	Attribute string    `json:"attribute,omitempty"`
	File      string    `json:"file,omitempty"`
	Line      int       `json:"line,omitempty"`
	Upstream  addr.Addr `json:"upstream,omitempty"`
}

// Destroys reports whether the change deletes the node's current object.
func (c *Change) Destroys() bool { return c.Action == report.Delete || c.Action == report.Replace }

// Overwrites reports whether the change writes over an existing object, which admission then reads first.
func (c *Change) Overwrites() bool { return c.Action == report.Update || c.Action == report.Replace }

// Material reports whether the change does more than bring the record up to date.
func (c *Change) Material() bool { return c.Action != report.Record || len(c.Deposed) > 0 }

// Has reports whether one of the change's reasons is of that kind.
func (c *Change) Has(kind report.ReasonKind) bool {
	return slices.ContainsFunc(c.Why, func(reason report.Reason) bool { return reason.Kind == kind })
}

// RecordAddr returns where the node's record is before the change, or "" if a move leaves it none.
func (c *Change) RecordAddr() addr.Addr {
	if c.From != "" || c.Vacated {
		return c.From
	}
	return c.Addr
}

// Writes lists the records that the changes write, sorted.
func Writes(changes []*Change) []addr.Addr {
	var out []addr.Addr
	for _, c := range changes {
		if c.Mode != report.Output {
			out = append(out, c.Addr)
		}
		if c.From != "" {
			out = append(out, c.From)
		}
	}
	return addr.Sorted(out)
}

// Repinned returns the plan as it stands once its own reads have raised the revisions of these records by one.
func (p *Plan) Repinned(raised []addr.Addr) *Plan {
	repinned := *p
	repinned.Revisions = maps.Clone(p.Revisions)
	for _, a := range raised {
		if _, pinned := repinned.Revisions[a]; pinned {
			repinned.Revisions[a]++
		}
	}
	return &repinned
}

// Empty reports whether there is nothing to apply. Proposed files are worth applying even when they change no node.
func (p *Plan) Empty() bool { return len(p.Changes) == 0 && len(p.Edits) == 0 }

// Drafts returns what makes the plan's edits, on whatever their files have become.
func (p *Plan) Drafts() []snapshot.Draft {
	var drafts []snapshot.Draft
	for _, edit := range p.Edits {
		drafts = append(drafts, edit.Draft())
	}
	return drafts
}

// Chain follows the causes from a back to where its change started.
func (p *Plan) Chain(a addr.Addr) []report.Link {
	chain := []report.Link{}
	for range p.Causes {
		cause, found := p.Causes[a]
		if !found {
			break
		}
		// A node that only passes a change on is nothing that its users declared.
		if a.Owner() == a || cause.Upstream == "" {
			chain = append(chain, report.Link{
				Addr:      string(a.Owner()),
				Attribute: cause.Attribute,
				File:      cause.File,
				Line:      cause.Line,
			})
		}
		a = cause.Upstream
	}
	return chain
}
