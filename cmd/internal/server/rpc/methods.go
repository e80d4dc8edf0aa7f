package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

type reviewParams struct {
	PlanID string `json:"plan_id"`
}

// addApprovals adds what a person needs to approve from afar. The engine accepts only a signed ruling from here.
func (s *Server) addApprovals(e *engine.Engine) {
	review := func(ctx context.Context, caller engine.Caller, params reviewParams) (*engine.Review, error) {
		return e.Review(ctx, caller, params.PlanID)
	}
	s.handlers[methodReview] = typed(review)
	s.handlers[methodApprove] = typed(e.Approve)
	s.handlers[methodReject] = typed(e.Reject)
}

// tofuJSONHandler answers with a stored plan in OpenTofu's format.
func tofuJSONHandler(e *engine.Engine) door.Handler {
	return typed(func(ctx context.Context, caller engine.Caller, params reviewParams) (json.RawMessage, error) {
		return e.TofuJSON(ctx, caller, engine.TofuJSONRequest{PlanID: params.PlanID})
	})
}

// typed makes a handler of a function. An unknown parameter is refused.
func typed[Params, Result any](run func(context.Context, engine.Caller, Params) (Result, error)) door.Handler {
	return func(
		ctx context.Context, caller engine.Caller, method string, raw json.RawMessage,
	) (json.RawMessage, error) {
		var params Params
		if len(raw) > 0 && string(raw) != "[]" {
			decoder := json.NewDecoder(bytes.NewReader(raw))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&params); err != nil {
				return nil, engine.NewError(engine.InvalidArgument,
					fmt.Sprintf("Send the parameters that %s describes.", methodDiscover),
					fmt.Sprintf("the parameters of %s are not valid: %.200v", method, err))
			}
		}
		result, err := run(ctx, caller, params)
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

type cancelParams struct {
	ID json.RawMessage `json:"id"`
}

// identity is the parameters and the result of identify.
type identity struct {
	Actor string `json:"actor,omitempty"`
}

type subscribed struct {
	Subscribed bool `json:"subscribed"`
}

// ownHandler returns the handler of a method that concerns the connection itself, or nil.
func (s *session) ownHandler(method string) door.Handler {
	switch method {
	case methodCancel:
		return typed(func(_ context.Context, _ engine.Caller, params cancelParams) (struct{}, error) {
			s.cancel(params.ID)
			return struct{}{}, nil
		})
	case methodIdentify:
		return typed(func(_ context.Context, _ engine.Caller, params identity) (identity, error) {
			return s.identify(params.Actor)
		})
	case methodSubscribe:
		return typed(func(ctx context.Context, _ engine.Caller, _ struct{}) (subscribed, error) {
			return subscribed{true}, s.subscribe(ctx)
		})
	case methodUnsubscribe:
		return typed(func(context.Context, engine.Caller, struct{}) (subscribed, error) {
			s.unsubscribe()
			return subscribed{false}, nil
		})
	default:
		return nil
	}
}

var clientName = regexp.MustCompile(`^[\pL\pN\pM\pP\pS ]+$`)

// identify adds the client's name to its OS user, and with no name only says who the actor is.
func (s *session) identify(name string) (identity, error) {
	if name == "" || name == s.peer.Actor {
		return identity{s.fixActor(s.peer.Actor)}, nil
	}
	if !s.peer.Nameable {
		return identity{}, engine.NewError(engine.Forbidden, "Go on under that name.",
			fmt.Sprintf("this connection acts as %s, and cannot choose another actor", s.peer.Actor))
	}
	if !clientName.MatchString(name) || utf8.RuneCountInString(name) > 100 {
		return identity{}, engine.NewError(engine.InvalidArgument, "Choose another name.",
			"an actor's name is 1 to 100 printable characters")
	}
	wanted := s.peer.Actor + "/" + name
	if actor := s.fixActor(wanted); actor != wanted {
		return identity{}, engine.NewError(engine.Forbidden,
			fmt.Sprintf("Make %s the first call of a new connection.", methodIdentify),
			fmt.Sprintf("this connection already acts as %s", actor))
	}
	return identity{wanted}, nil
}

// fixActor returns the session's actor, which is the first that was asked for.
func (s *session) fixActor(actor string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.actor == "" {
		s.actor = actor
	}
	return s.actor
}
