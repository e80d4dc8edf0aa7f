package web

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/review"
)

// planView is one plan as its page shows it.
type planView struct {
	*engine.Document
	Review *review.Review
	Blast  picture
	// Full is set when nothing is folded.
	Full bool
	// Signed says that a ruling needs a passkey.
	Signed bool
	// Shown is the JSON of a ruling on exactly this plan under these policies.
	Shown string
	// Steps counts the resources and data sources that an apply goes through.
	Steps int
	// Cautions has the changes that carry a caution.
	Cautions []*review.Change
}

func (s *Site) planPage(r *http.Request, visit *session) (page, error) {
	stored, err := s.front.Engine.Review(r.Context(), visit.caller, r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	view, err := newPlanView(stored, r.URL.Query().Has("full"))
	return page{Title: stored.Plan.PlanID, Section: "plans", Content: view}, err
}

func newPlanView(stored *engine.Review, full bool) (*planView, error) {
	ruling, err := stored.Approval(approvalLifetime, nil)
	if err != nil {
		return nil, err
	}
	shown, err := json.Marshal(ruling)
	if err != nil {
		return nil, err
	}
	view := &planView{
		Document: stored.Plan,
		Review:   review.Of(stored.Plan, full),
		Blast:    draw(stored.Plan),
		Full:     full,
		Signed:   stored.SignatureRequired,
		Shown:    string(shown),
	}
	addrs := map[string]bool{}
	for _, group := range view.Review.Groups {
		for _, change := range membersOf(group) {
			addrs[change.Addr] = true
			if len(change.Cautions) > 0 {
				view.Cautions = append(view.Cautions, change)
			}
		}
	}
	view.Steps = len(addrs)
	return view, nil
}

func membersOf(group review.Group) []*review.Change {
	members := append([]*review.Change{group.Example}, group.Same...)
	for _, variant := range group.Variants {
		members = append(members, variant.Change)
	}
	return members
}

// Waits reports whether the plan needs an approval.
func (v *planView) Waits() bool { return v.Status == engine.StatusNeedsApproval }

// CanReject reports whether a rejection would still keep something from being applied.
func (v *planView) CanReject() bool {
	return v.Waits() || v.Status == engine.StatusReady || v.Status == engine.StatusPartial
}

// Started reports whether an apply of the plan was admitted.
func (v *planView) Started() bool {
	return slices.Contains([]engine.Status{
		engine.StatusRunning, engine.StatusPartial, engine.StatusApplied, engine.StatusFailed, engine.StatusInterrupted,
	}, v.Status)
}

// Counting returns how many approvals count.
func (v *planView) Counting() (count int) {
	for _, approval := range v.Approvals {
		if approval.Invalid == "" {
			count++
		}
	}
	return count
}
