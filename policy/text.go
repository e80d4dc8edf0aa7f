package policy

import (
	"fmt"

	"github.com/plangate/plangate/policy/plaintext"
)

// cleanText returns the text of a policy or a key, whichever editor saved it.
func cleanText(data []byte) ([]byte, error) {
	text, err := plaintext.Clean(data)
	if err != nil {
		return nil, fmt.Errorf("%w; save it as UTF-8", err)
	}
	return text, nil
}
