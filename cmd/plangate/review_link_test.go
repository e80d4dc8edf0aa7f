//go:build linux

package main_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestResultsLinkToThePageOnlyWhileOneIsServed(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	agent := e.startMCP()
	ui := e.startUI()
	plan := agent.ok("plan", nil)
	id := plan.text("plan_id")
	page := ui.origin + "/plans/" + id
	next := "Ask a human to open " + page + " or to run: plangate approve " + id
	plan.want(t, "review_url", page, "next", next)
	agent.ok("show-plan", object{"plan_id": id}).want(t, "review_url", page, "next", next)
	agent.ok("list-plans", nil).want(t, "plans.0.review_url", page)
	agent.fails("approval_required", "apply-saved-plan", object{"plan_id": id}).
		want(t, "details.review_url", page, "next", next)
	wantContains(t, e.run("show", id), "In a browser: "+page)
	wantContains(t, e.run("show", id, "--markdown"), "- Page: <"+page+">")
	wantContains(t, e.run("plans")+"\n", "In a browser: "+ui.origin+"/plans\n")
	wantContains(t, ui.enter()("/plans/"+id), id)

	check(t, errors.Join(ui.server.Process.Signal(syscall.SIGTERM), ui.server.Wait()))
	agent.ok("show-plan", object{"plan_id": id}).
		want(t, "review_url", "<nil>", "next", "Ask a human to run: plangate approve "+id)
}

// connectOfferee connects the official client with those modes of elicitation.
// It returns the offers that the client gets, a line each. answer gives its user's action.
func connectOfferee(
	t *testing.T, transport mcp.Transport, revision string, modes *mcp.ElicitationCapabilities, answer func() string,
) (*mcpClient, *logs) {
	t.Helper()
	offers := &logs{}
	return connectMCPWith(t, transport, revision, mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{Elicitation: modes},
		ElicitationHandler: func(_ context.Context, r *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			fmt.Fprintln(offers, r.Params.Mode, r.Params.URL)
			return &mcp.ElicitResult{Action: answer()}, nil
		},
	}), offers
}

// Servers send requests up to the first of these revisions, and ask through results from the second.
const lastHandshakeRevision, firstStatelessRevision = "2025-11-25", "2026-07-28"

var opensURLs = &mcp.ElicitationCapabilities{URL: &mcp.URLElicitationCapabilities{}}

func (e *estate) mcpTransports(daemon *runningDaemon) map[string]func() mcp.Transport {
	client := &http.Client{Transport: bearer(e.run("token", "create", "bot"))}
	return map[string]func() mcp.Transport{
		"stdio": func() mcp.Transport { return &mcp.CommandTransport{Command: e.command("mcp")} },
		"connect": func() mcp.Transport {
			return &mcp.CommandTransport{Command: e.command("mcp", "--connect", "unix:"+daemon.socket)}
		},
		"http": func() mcp.Transport {
			return &mcp.StreamableClientTransport{Endpoint: daemon.url + "/mcp", HTTPClient: client}
		},
	}
}

func TestAClientIsOfferedThePageOnceAndItsAnswerIsNoRuling(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon, origin := e.startReviewDaemon()
	for name, transport := range e.mcpTransports(daemon) {
		for _, revision := range []string{lastHandshakeRevision, firstStatelessRevision} {
			t.Run(name+" "+revision, func(t *testing.T) {
				actions := make(chan string, 1)
				agent, offers := connectOfferee(t, transport(), revision, opensURLs, func() string { return <-actions })
				defer close(actions)
				var want string
				for action, firstTool := range map[string]string{"accept": "show-plan", "decline": "apply-saved-plan"} {
					actions <- action
					id := agent.ok("plan", nil).text("plan_id")
					arguments := object{"plan_id": id, "wait": "1ms"}
					agent.call(firstTool, arguments)
					want += "url " + origin + "/plans/" + id + "\n"
					eventually(t, "the page is offered", func() bool { return len(offers.String()) >= len(want) })
					agent.fails("approval_required", "apply-saved-plan", arguments)
					agent.ok("show-plan", arguments).
						want(t, "status", "needs_approval", "approvals", "<nil>", "rejection", "<nil>")
				}
				if offers.String() != want {
					t.Errorf("the offers are:\n%swant:\n%s", offers, want)
				}
			})
		}
	}
}

func TestNoCallWaitsForTheAnswerToARequest(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	daemon, _ := e.startReviewDaemon()
	for name, transport := range e.mcpTransports(daemon) {
		t.Run(name, func(t *testing.T) {
			never := make(chan string)
			defer close(never)
			agent, offers := connectOfferee(t, transport(), lastHandshakeRevision, opensURLs,
				func() string { return <-never })
			id := agent.ok("plan", nil).text("plan_id")
			eventually(t, "the page is offered", func() bool { return strings.Contains(offers.String(), id) })
			e.run("approve", id, "--yes", "--actor", "alice")
			agent.ok("show-plan", object{"plan_id": id, "wait": "2m"}).want(t, "status", "ready")
		})
	}
}

func TestNothingIsOfferedWithoutAPageOrToAClientThatHasOnlyForms(t *testing.T) {
	t.Parallel()
	e := newEstate(t, quickstart(t))
	expectNoOffer := func(modes *mcp.ElicitationCapabilities) {
		t.Helper()
		for _, revision := range []string{lastHandshakeRevision, firstStatelessRevision} {
			transport := &mcp.CommandTransport{Command: e.command("mcp")}
			agent, offers := connectOfferee(t, transport, revision, modes, func() string { return "accept" })
			arguments := object{"plan_id": agent.ok("plan", nil)["plan_id"], "wait": "1ms"}
			agent.ok("show-plan", arguments)
			agent.fails("approval_required", "apply-saved-plan", arguments)
			check(t, agent.session.Close())
			if offers.String() != "" {
				t.Errorf("revision %s was offered %s", revision, offers)
			}
		}
	}
	expectNoOffer(opensURLs)
	e.startUI()
	expectNoOffer(&mcp.ElicitationCapabilities{Form: &mcp.FormElicitationCapabilities{}})
}
