package engine

import (
	"context"
	"time"
)

// ReserveRequest asks for addresses and all beneath them. A zero TTL means 15 minutes.
type ReserveRequest struct {
	Addrs  []string      `json:"addrs"`
	TTL    time.Duration `json:"ttl,omitempty"`
	Reason string        `json:"reason,omitempty"`
}

// Reservation is a granted ReserveRequest.
type Reservation struct {
	Addrs []string  `json:"addrs"`
	Actor string    `json:"actor"`
	Until time.Time `json:"until"`
}

// Reserve takes or renews reservations for the caller, all or none.
func (e *Engine) Reserve(ctx context.Context, caller Caller, request ReserveRequest) (*Reservation, error) {
	return nil, errPending
}

// Release ends the caller's reservations under addrs, or all of them if addrs is nil, and lists them.
func (e *Engine) Release(ctx context.Context, caller Caller, addrs []string) ([]string, error) {
	return nil, errPending
}
