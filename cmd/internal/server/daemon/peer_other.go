//go:build !linux && !darwin

package daemon

import "errors"

const knowsPeers = false

func peerUID(int) (uint32, error) { return 0, errors.ErrUnsupported }
