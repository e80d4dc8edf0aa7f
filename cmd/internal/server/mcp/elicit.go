package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	mcpgo "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// A client that can open a URL for its user is offered the page of a plan that waits for approval.
// The client may answer by itself, so its answer is never read: a ruling is made only on the page.

// offerPrefix begins the id of every offer.
const offerPrefix = "plangate-review-"

// waitingPlan is a plan that needs approval, with its page.
type waitingPlan struct{ id, url string }

func (p waitingPlan) offer() mcpgo.ElicitationParams {
	return mcpgo.ElicitationParams{
		Mode: mcpgo.ElicitationModeURL, ElicitationID: offerPrefix + rand.Text(), URL: p.url,
		// It holds none of the agent's words.
		Message: p.id + " needs approval. Open its page to review it, and approve or reject it there. " +
			"Your answer here does neither.",
	}
}

// waitingPlanIn returns the plan that a tool's result or failure says is waiting, if it has a page.
func waitingPlanIn(result json.RawMessage, failure *engine.Error) (plan waitingPlan, found bool) {
	if failure != nil {
		if failure.Name != engine.ApprovalRequired || failure.Details == nil {
			return plan, false
		}
		return waitingPlan{failure.Details.PlanID, failure.Details.ReviewURL}, failure.Details.ReviewURL != ""
	}
	var page engine.PlanListing
	if json.Unmarshal(result, &page) != nil || page.Status != engine.StatusNeedsApproval {
		return plan, false
	}
	return waitingPlan{page.PlanID, page.ReviewURL}, page.ReviewURL != ""
}

func opensURLs(capabilities *mcpgo.ClientCapabilities) bool {
	return capabilities != nil && capabilities.Elicitation != nil && capabilities.Elicitation.URL != nil
}

// handshakeOpensURLs reports whether a client says in its initialize request that it can open a URL.
func handshakeOpensURLs(initialize door.Message) bool {
	var request mcpgo.InitializeRequest
	return json.Unmarshal(initialize.Data, &request) == nil && opensURLs(&request.Params.Capabilities)
}

// answersOffer reports whether a message is a client's response to an offer.
func answersOffer(message door.Message) bool {
	return message.Method() == "" && strings.HasPrefix(string(message.ID()), `"`+offerPrefix)
}

// offerByRequest is for the revisions with a handshake, in which a server can send a request.
// Nothing waits for the response, so the offer is made as soon as a plan is seen to wait.
func (s *Server) offerByRequest(ctx context.Context, actor string, result json.RawMessage, failure *engine.Error) {
	send := peerOf(ctx).offerSender()
	if send == nil || mcpgo.IsModernProtocol(server.RequestProtocolVersion(ctx)) {
		return
	}
	plan, found := waitingPlanIn(result, failure)
	if !found || !s.offers.first(actor, plan.id) {
		return
	}
	params := plan.offer()
	send(mcpgo.JSONRPCRequest{
		JSONRPC: mcpgo.JSONRPC_VERSION, ID: mcpgo.NewRequestId(params.ElicitationID), Params: params,
		Request: mcpgo.Request{Method: string(mcpgo.MethodElicitationCreate)},
	})
}

// takesOfferAsResult reports whether a call may be answered with an offer, as the newest revisions have it.
// The client asks its user, and then makes the call again. That repeat gets the ordinary result.
func takesOfferAsResult(ctx context.Context, request mcpgo.CallToolRequest) bool {
	info := server.RequestProtocolInfoFromContext(ctx)
	return info != nil && info.Modern && opensURLs(info.ClientCapabilities) && request.Params.RequestState == ""
}

// offerAsResult returns an offer in place of an outcome that says a plan is waiting, or else nil.
// It holds up the agent until its user answers, so it is only for a call that cannot go on without a person.
func (s *Server) offerAsResult(actor string, result json.RawMessage, failure *engine.Error) *mcpgo.CallToolResult {
	plan, found := waitingPlanIn(result, failure)
	if !found || !s.offers.first(actor, plan.id) {
		return nil
	}
	return server.NewInputRequestBuilder("offered").Elicit("review", plan.offer()).ToolResult()
}

// offerBeforeWait returns an offer if the call is about to wait for an approval, or else nil.
func (s *Server) offerBeforeWait(
	ctx context.Context, caller engine.Caller, request mcpgo.CallToolRequest,
) *mcpgo.CallToolResult {
	var arguments struct {
		PlanID string `json:"plan_id"`
		Wait   any    `json:"wait"`
	}
	if request.Params.Name != "show-plan" || json.Unmarshal(request.Params.RawArguments, &arguments) != nil {
		return nil
	}
	if arguments.Wait == nil || arguments.Wait == "" || s.offers.made(caller.Actor, arguments.PlanID) {
		return nil
	}
	withoutWait, _ := json.Marshal(map[string]string{"plan_id": arguments.PlanID}) // Strings always encode.
	result, failure := s.front.Call(ctx, s.tools, caller, request.Params.Name, withoutWait)
	return s.offerAsResult(caller.Actor, result, failure)
}

// offers remembers the latest offers, so that an agent that polls does not keep asking its user.
type offers struct {
	mu     sync.Mutex
	latest []offerKey // guarded by mu
}

type offerKey struct{ actor, planID string }

func (o *offers) made(actor, planID string) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Contains(o.latest, offerKey{actor, planID})
}

// first notes an offer, and reports whether it is the first of that plan to that actor.
func (o *offers) first(actor, planID string) bool {
	const remembered = 1024
	o.mu.Lock()
	defer o.mu.Unlock()
	key := offerKey{actor, planID}
	if slices.Contains(o.latest, key) {
		return false
	}
	o.latest = append(o.latest[max(len(o.latest)-remembered+1, 0):], key)
	return true
}
