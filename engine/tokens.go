package engine

import (
	"context"
)

// Authenticate returns the actor that a bearer token names, or a forbidden error.
func (e *Engine) Authenticate(ctx context.Context, token string) (string, error) {
	return "", errPending
}
