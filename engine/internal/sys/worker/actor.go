package worker

import (
	"context"
	"strings"
)

type actorKey struct{}

// ForActor returns a context whose calls to any [Pool] count as that actor's. Calls with none share one turn.
func ForActor(ctx context.Context, actor string) context.Context {
	return context.WithValue(ctx, actorKey{}, actor)
}

func actorOf(ctx context.Context) string {
	actor, _ := ctx.Value(actorKey{}).(string)
	return actor
}

// accountOf returns the part of an actor that its client cannot choose: "ci" for both "ci" and "ci/bot".
func accountOf(actor string) string {
	account, _, _ := strings.Cut(actor, "/")
	return account
}
