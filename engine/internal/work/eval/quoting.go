package eval

import (
	"context"
	"encoding/hex"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/secrets"
)

// SourceDigest identifies a piece of source, which may hold a secret, in what is stored.
func (w *World) SourceDigest(text string) string {
	return hex.EncodeToString(w.key.Sum("source", []byte(text))[:10])
}

// KnownSecretsIn returns the secrets of the state and of the environment that occur in the strings of v.
func (r *Run) KnownSecretsIn(ctx context.Context, v cty.Value) (secrets.Set, error) {
	return r.knownSecretsIn(ctx, v, secrets.Lenient)
}
