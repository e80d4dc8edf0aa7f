package web

import (
	"net/http"
	"slices"

	"github.com/plangate/plangate/engine"
)

// pageSize is how many earlier plans or transactions a page lists.
const pageSize = 30

type planList struct {
	Waiting, Others []engine.PlanListing
	// Before is the plan after which this page continues, and Older the one after which the next would.
	Before, Older string
}

func (s *Site) plansPage(r *http.Request, visit *session) (page, error) {
	list := planList{Before: r.FormValue("before")}
	waiting, err := s.front.Engine.ListPlans(r.Context(), visit.caller,
		engine.ListPlansRequest{Status: engine.StatusNeedsApproval})
	if err != nil {
		return page{}, err
	}
	recent, err := s.front.Engine.ListPlans(r.Context(), visit.caller,
		engine.ListPlansRequest{Before: list.Before, Limit: pageSize})
	if err != nil {
		return page{}, err
	}
	if len(recent) == pageSize {
		list.Older = recent[pageSize-1].PlanID
	}
	list.Waiting = waiting
	list.Others = slices.DeleteFunc(recent, func(plan engine.PlanListing) bool {
		return slices.ContainsFunc(waiting, func(other engine.PlanListing) bool { return other.PlanID == plan.PlanID })
	})
	return page{Title: "Plans", Section: "plans", Content: list}, nil
}

func (s *Site) driftPage(r *http.Request, visit *session) (page, error) {
	known, err := s.front.Engine.KnownDrift(r.Context(), visit.caller)
	return page{Title: "Drift", Section: "drift", Content: known}, err
}

type logList struct {
	Transactions []engine.Transaction
	// Older is the transaction after which the next page would continue.
	Older string
}

func (s *Site) logPage(r *http.Request, visit *session) (page, error) {
	log, err := s.front.Engine.Log(r.Context(), visit.caller,
		engine.LogRequest{Before: r.FormValue("before"), Limit: pageSize})
	list := logList{Transactions: log}
	if len(log) == pageSize {
		list.Older = log[pageSize-1].Txn
	}
	return page{Title: "Log", Section: "log", Content: list}, err
}
