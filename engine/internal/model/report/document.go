package report

import (
	"encoding/json"
	"time"
)

// Status is where a plan stands.
type Status string

// The statuses of a plan. A transaction uses Running, Applied, Failed, Interrupted and Rejected.
const (
	Empty         Status = "empty"
	Denied        Status = "denied"
	Ready         Status = "ready"
	NeedsApproval Status = "needs_approval"
	Rejected      Status = "rejected"
	Withdrawn     Status = "withdrawn"
	Stale         Status = "stale"
	Expired       Status = "expired"
	Running       Status = "running"
	Partial       Status = "partial"
	Applied       Status = "applied"
	Failed        Status = "failed"
	Interrupted   Status = "interrupted"
)

// Action is what a change does to its node.
type Action string

// The actions. Record changes only what is stored, and NoOp appears only in answers to why.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	Delete  Action = "delete"
	Read    Action = "read"
	Move    Action = "move"
	Import  Action = "import"
	Forget  Action = "forget"
	Record  Action = "record"
	NoOp    Action = "no-op"
)

// Mode is the kind of node that a change or a record is for.
type Mode string

// The modes.
const (
	Managed Mode = "managed"
	Data    Mode = "data"
	Output  Mode = "output"
)

// Document is a whole plan.
type Document struct {
	// ChangedTags is set when the tags differ from those last applied. The first of Warnings then says so in words.
	ChangedTags *ChangedTags `json:"changed_tags,omitempty"`

	PlanID    string    `json:"plan_id,omitempty"`
	Digest    string    `json:"digest,omitempty"`
	Status    Status    `json:"status"`
	Actor     string    `json:"actor"`
	Reason    string    `json:"reason,omitempty"`
	Command   string    `json:"command,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	Destroy   bool      `json:"destroy,omitempty"`
	// Refresh is the refresh mode, when it is not the default.
	Refresh string `json:"refresh,omitempty"`

	Tags map[string]string `json:"tags,omitempty"`
	Only []string          `json:"only,omitempty"`
	// AddedDependencies lists the pending changes outside Only that the plan needs.
	AddedDependencies []string `json:"added_dependencies,omitempty"`

	Summary Summary  `json:"summary"`
	Stats   Stats    `json:"stats"`
	Verdict Verdict  `json:"verdict"`
	Changes []Change `json:"changes"`

	// Files holds the proposed edits that admission writes to the root.
	Files []FileEdit `json:"files,omitempty"`
	// Sources says how the source of the changed nodes differs from what was last applied, apart from Files.
	// Policies do not see it.
	Sources []SourceChange `json:"sources,omitempty"`
	// Unchecked says why the files may do more than Changes shows. Callers read it among the verdict's reasons.
	Unchecked string `json:"-"`

	Hints     []string   `json:"hints,omitempty"`
	Warnings  []string   `json:"warnings,omitempty"`
	Approvals []Approval `json:"approvals,omitempty"`
	Rejection *Rejection `json:"rejection,omitempty"`
	// StaleReasons says why the status is stale.
	StaleReasons []string `json:"stale_reasons,omitempty"`
	// ReviewURL is a stored plan's page, where one is served.
	ReviewURL string `json:"review_url,omitempty"`
	Next      string `json:"next"`
	// Unchanged is set when a wait for another status ran out.
	Unchanged bool `json:"-"`
}

// Summary counts a plan's actions. A replacement counts under Add and under Destroy.
// A move or an import counts as one also when its object changes too.
type Summary struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	Read    int `json:"read"`
	// BlastRadius counts the pending nodes and all that depend on them in the state.
	BlastRadius int `json:"blast_radius"`
	Move        int `json:"move,omitempty"`
	Import      int `json:"import,omitempty"`
	Forget      int `json:"forget,omitempty"`
}

// Stats says how much of the estate a plan looked at.
type Stats struct {
	Total           int `json:"total"`
	Reached         int `json:"reached"`
	Skipped         int `json:"skipped"`
	Removed         int `json:"removed,omitempty"`
	Refreshed       int `json:"refreshed"`
	Drifted         int `json:"drifted,omitempty"`
	WithinAge       int `json:"within_refresh_age,omitempty"`
	NotRead         int `json:"not_read"`
	EphemeralOpened int `json:"ephemeral_opened,omitempty"`
	FunctionsCalled int `json:"functions_called,omitempty"`
	Imported        int `json:"imported,omitempty"`
	Moved           int `json:"moved,omitempty"`
}

// Decision is the gate's answer to a plan.
type Decision string

// The decisions.
const (
	Allow   Decision = "allow"
	Approve Decision = "needs_approval"
	Deny    Decision = "deny"
)

// Verdict is a decision with its grounds.
type Verdict struct {
	Decision Decision `json:"decision"`
	Reasons  []string `json:"reasons"`
	// MinApprovals is how many people must approve, when any must.
	MinApprovals int            `json:"min_approvals,omitempty"`
	Policies     []PolicyDigest `json:"policies,omitempty"`
	// Grounds is Reasons as data. A verdict that was read from JSON has none.
	Grounds Grounds `json:"-"`
}

// PolicyDigest identifies a policy that a plan was judged by.
type PolicyDigest struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// Stored is set on the policy that the state holds.
	Stored bool `json:"stored,omitempty"`
	// Violations holds this policy's grounds for a denial, each with its place in the policy.
	Violations []string `json:"violations,omitempty"`
}

// Attributes maps names to JSON values. At any depth a value may be
// {"$unknown": true} or {"$sensitive": true}. Numbers keep every digit.
type Attributes map[string]json.RawMessage

// Change is one action on one node. An output's attributes are its "value".
type Change struct {
	Addr     string   `json:"addr"`
	Mode     Mode     `json:"mode"`
	Type     string   `json:"type"`
	Provider string   `json:"provider,omitempty"`
	Action   Action   `json:"action"`
	Reasons  []string `json:"reasons"`
	// Why holds the same reasons as data, in the same order. A plan may lack it, and policies do not see it.
	Why []Reason `json:"why,omitempty"`
	// RequiresReplace holds the paths that force a replacement, spelt like addresses.
	RequiresReplace []string `json:"requires_replace"`
	// Before is null for a create, and After for a delete or a forget.
	Before Attributes `json:"before"`
	After  Attributes `json:"after"`
	// Changed names the attributes that differ, which two masked values do not show.
	Changed []string `json:"changed"`
	// Detail is what a review needs beside the values. Policies do not see it.
	Detail Detail `json:"detail,omitzero"`

	// From and ImportID may accompany an update or a replacement, as well as a move and an import.
	From     string `json:"from,omitempty"`
	ImportID string `json:"import_id,omitempty"`
	// Deposed names the old object, left by an unfinished replacement, that a delete removes.
	Deposed             string `json:"deposed,omitempty"`
	CreateBeforeDestroy bool   `json:"create_before_destroy,omitempty"`

	Reverts             *Reverts `json:"reverts,omitempty"`
	Uncertain           bool     `json:"uncertain,omitempty"`
	LiftsPreventDestroy bool     `json:"lifts_prevent_destroy,omitempty"`
	// LeavesBehind names the provider instance through which an object was made that may be left without a record.
	LeavesBehind string `json:"leaves_behind,omitempty"`
	// SharesWith lists other resources whose file or id is the one that this change writes, imports or deletes.
	SharesWith []string `json:"shares_with,omitempty"`
	// Unreceived says that the change undoes a proposal which the planning checkout never received.
	Unreceived bool `json:"unreceived,omitempty"`
	// Endangers lists the resources under prevent_destroy that depend on an object which this change deletes.
	Endangers []string `json:"endangers,omitempty"`

	// Cause leads from this node back to the edit or drift that started the change.
	Cause []Link `json:"cause,omitempty"`
	// Dependents lists the resources that depend directly on this one.
	Dependents []string `json:"dependents,omitempty"`
	// Applied is set on a change that an earlier part of the plan carried out.
	Applied bool `json:"applied,omitempty"`
}

// Reverts names the work of another actor that a change undoes.
type Reverts struct {
	Actor string `json:"actor"`
	Txn   string `json:"txn"`
}

// Link is one step in the cause of a change.
type Link struct {
	Addr      string `json:"addr"`
	Attribute string `json:"attribute"`
	File      string `json:"file"`
	Line      int    `json:"line"`
}

// FileEdit is a proposed change to one source file, as a unified diff.
type FileEdit struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// Approval is one person's consent to a plan.
type Approval struct {
	Actor     string    `json:"actor"`
	Signed    bool      `json:"signed"`
	At        time.Time `json:"at"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Invalid says why the approval no longer counts, if it does not.
	Invalid string `json:"invalid,omitempty"`
}

// Rejection is a person's refusal of a plan.
type Rejection struct {
	Actor  string    `json:"actor"`
	Reason string    `json:"reason"`
	At     time.Time `json:"at"`
}
