package notify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// How many drifted resources a message lists, and how many its text names.
const (
	mostListed = 100
	mostNamed  = 5
)

// message is what is posted for an activity.
type message struct {
	Event     engine.ActivityKind `json:"event"`
	Text      string              `json:"text"`
	PlanID    string              `json:"plan_id,omitempty"`
	Actor     string              `json:"actor"`
	By        string              `json:"by,omitempty"`
	Summary   engine.Summary      `json:"summary"`
	Txn       string              `json:"txn,omitempty"`
	Drifted   []string            `json:"drifted,omitempty"`
	ReviewURL string              `json:"review_url,omitempty"`
}

func newMessage(a engine.Activity) message {
	return message{
		Event: a.Kind, Text: activityText(a), PlanID: a.PlanID, Actor: cmp.Or(a.Actor, "plangate"), By: a.By,
		Summary: a.Summary, Txn: a.Txn, Drifted: a.Drifted[:min(len(a.Drifted), mostListed)], ReviewURL: a.ReviewURL,
	}
}

// activityText is one line for a chat. Our own words come first, so that nobody else's can pass for them.
func activityText(a engine.Activity) string {
	plan := a.PlanID + " by " + quote(a.Actor)
	switch a.Kind {
	case engine.ActivityNeedsApproval:
		wait := fmt.Sprintf("%s %s: %s.", plan, needs(a), render.Counts(a.Summary))
		return line(wait, because(a.Reason), cmp.Or(a.ReviewURL, "To review it, run: plangate approve "+a.PlanID))
	case engine.ActivityApproved:
		return line(fmt.Sprintf("%s was approved by %s: %s.", plan, quote(a.By), render.Counts(a.Summary)), a.ReviewURL)
	case engine.ActivityRejected:
		return line(fmt.Sprintf("%s was rejected by %s.", plan, quote(a.By)), because(a.Reason), a.ReviewURL)
	case engine.ActivityWithdrawn:
		return line(plan+" was withdrawn, and needs no approval any more.", a.ReviewURL)
	case engine.ActivityApplied:
		return line(fmt.Sprintf("%s was applied%s: %s.", plan, byAnother(a), done(a.Done)), a.ReviewURL)
	case engine.ActivityFailed:
		return line(fmt.Sprintf("%s failed while it was applied%s, with %s.", plan, byAnother(a), done(a.Done)),
			because(a.Reason), a.ReviewURL)
	default:
		return line(drifted(a.Drifted), a.ReviewURL)
	}
}

func needs(a engine.Activity) string {
	switch {
	case a.By != "":
		return fmt.Sprintf("has the approval of %s, and needs %d more", quote(a.By), a.Missing)
	case a.Missing > 1:
		return fmt.Sprintf("needs approval by %d people", a.Missing)
	default:
		return "needs approval"
	}
}

func because(reason string) string {
	if strings.TrimSpace(reason) == "" {
		return ""
	}
	return "Reason: " + quote(reason)
}

func byAnother(a engine.Activity) string {
	if a.By == a.Actor {
		return ""
	}
	return " by " + quote(a.By)
}

func done(s engine.Summary) string {
	counts := fmt.Sprintf("%d added, %d changed, %d destroyed", s.Add, s.Change, s.Destroy)
	if s.Forget > 0 {
		counts += fmt.Sprintf(", %d forgotten", s.Forget)
	}
	return counts
}

// reportText is one line for a chat about a drift report.
func reportText(report *engine.DriftReport) string {
	var addrs []string
	for _, item := range report.Drifted {
		addrs = append(addrs, item.Addr)
	}
	var unread string
	if len(report.Unread) > 0 {
		unread = fmt.Sprintf("%s could not be read.", render.Count(len(report.Unread), "resource"))
	}
	return line(drifted(addrs), unread, report.ReviewURL)
}

func drifted(addrs []string) string {
	if len(addrs) == 0 {
		return "No drift was found."
	}
	var names []string
	for _, addr := range addrs[:min(len(addrs), mostNamed)] {
		names = append(names, quote(addr))
	}
	list := strings.Join(names, ", ")
	if len(addrs) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(addrs)-mostNamed)
	}
	return fmt.Sprintf("Drift was found in %s: %s.", render.Count(len(addrs), "resource"), list)
}

// line joins the parts that are not empty.
func line(parts ...string) string { return strings.Join(strings.Fields(strings.Join(parts, " ")), " ") }
