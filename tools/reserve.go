package tools

import (
	"context"
	"errors"

	"github.com/plangate/plangate/engine"
)

var reserveTool = define(Tool{
	Name:  "reserve",
	Title: "Reserve addresses",
	Description: "Keep other actors from planning or applying changes to these addresses, and all beneath them, " +
		"while you work. All are granted or none. Call again to renew. " +
		"A reservation ends when it expires, when you release it, or when you apply those resources.",
}, fetchReservation, presentReservation)

type reserveInput struct {
	Addrs  addresses `json:"addrs" jsonschema:"The addresses to reserve. They need not be declared yet."`
	TTL    duration  `json:"ttl,omitzero" jsonschema:"How long to hold them. Default \"15m\"."`
	Reason text      `json:"reason,omitempty" jsonschema:"What you are doing. Actors who are refused read it."`
}

type reserveResult struct {
	engine.Reservation
	Cut []string `json:"cut,omitempty"`
}

func fetchReservation(ctx context.Context, c call, in reserveInput) (*engine.Reservation, error) {
	if in.TTL.given && in.TTL.length == 0 {
		return nil, c.refuse(ctx, badArgument("reserve", "ttl", errors.New("must be longer than zero")))
	}
	return c.engine.Reserve(ctx, c.caller, engine.ReserveRequest{
		Addrs:  in.Addrs,
		TTL:    in.TTL.length,
		Reason: string(in.Reason),
	})
}

func presentReservation(c call, _ reserveInput, reservation *engine.Reservation) (result reserveResult) {
	result.Reservation, result.Cut = shrink(*reservation, c.room(nil), "")
	return result
}
