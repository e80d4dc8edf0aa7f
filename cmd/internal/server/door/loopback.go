package door

import (
	"net/netip"
	"strings"
)

// IsLoopback reports whether traffic to a host stays on this machine, and so may go without TLS.
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}
