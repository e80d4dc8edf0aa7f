package secrets

import (
	"encoding/base64"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// A recorded secret shorter than this would be found by chance inside unrelated text.
const shortRecorded = 8

// Verbatim returns the secrets in the values as they are written, for searching text that may have
// nothing to do with them. A short one is found only in a string that holds nothing else.
func Verbatim(vs ...cty.Value) Set {
	var found []string
	for _, v := range vs {
		if v != cty.NilVal {
			found = collect(found, v, false)
		}
	}
	var out Set
	for _, secret := range found {
		out = append(out, verbatim(secret))
		// An attribute such as content_base64 is decoded before it is written.
		if decoded, err := base64.StdEncoding.DecodeString(secret); err == nil {
			out = append(out, verbatim(string(decoded)))
		}
	}
	return sorted(out)
}

func verbatim(secret string) form {
	if len(secret) < shortRecorded {
		return form{text: strings.TrimSpace(secret), alone: true}
	}
	return form{text: secret}
}
