package provider

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/wire"
)

const (
	// upkeepTimeout bounds a renewal or a close, which no caller's context may cut short.
	upkeepTimeout = time.Minute
	// shortestRenewal keeps a provider that names a time in the past from being called in a tight loop.
	shortestRenewal = 20 * time.Millisecond
)

// Open opens an ephemeral resource and renews it until the returned function closes it,
// which must happen before Release. That function also reports a renewal that failed.
func (l *Lease) Open(ctx context.Context, typ string, config cty.Value) (Object, func() error, error) {
	c := l.codec(openEphemeral, schema.Ephemeral, typ)
	request := &wire.OpenEphemeralResource_Request{
		TypeName: typ, Config: c.encode(config), ClientCapabilities: capabilities,
	}
	if c.err != nil {
		return Object{}, nil, c.err
	}
	var response wire.OpenEphemeralResource_Response
	var warnings []string
	var opener *instance
	err := l.attempt(ctx, openEphemeral, func(in *instance) (err error) {
		response.Reset()
		warnings, err = exchange(ctx, in.conn, c.call, request, &response)
		if err != nil {
			return err
		}
		// The process that opened it renews and closes it, wherever the lease moves.
		l.pool.mu.Lock()
		defer l.pool.mu.Unlock()
		l.hold(in)
		opener = in
		return nil
	})
	if err != nil {
		return Object{Warnings: warnings}, nil, err
	}
	open := &ephemeral{conn: opener.conn, typ: typ, private: response.GetPrivate(), closing: make(chan struct{})}
	renewed := make(chan error, 1)
	go func() { renewed <- fault.Contain(func() error { return open.renew(response.GetRenewAt()) }) }()
	finish := sync.OnceValue(func() error {
		defer l.finish(opener)
		close(open.closing)
		renewErr := <-renewed
		return errors.Join(renewErr, open.close())
	})
	object := Object{Value: c.present(c.known(c.decode(response.GetResult()))), Warnings: warnings}
	if c.err != nil {
		return Object{Warnings: warnings}, nil, errors.Join(c.err, finish())
	}
	return object, finish, nil
}

// ephemeral is an open ephemeral resource.
type ephemeral struct {
	conn    conn
	typ     string
	private []byte // belongs to renew until it returns
	closing chan struct{}
}

// renew renews the resource each time the provider asks for it, until it is closing.
func (e *ephemeral) renew(at *timestamppb.Timestamp) error {
	for at != nil {
		select {
		case <-e.closing:
			return nil
		case <-time.After(max(time.Until(at.AsTime()), shortestRenewal)):
		}
		ctx, cancel := context.WithTimeout(context.Background(), upkeepTimeout)
		var response wire.RenewEphemeralResource_Response
		request := &wire.RenewEphemeralResource_Request{TypeName: e.typ, Private: e.private}
		_, err := exchange(ctx, e.conn, call{renewEphemeral, e.typ}, request, &response)
		cancel()
		if err != nil {
			return fmt.Errorf("renewing %s: %w", e.typ, err)
		}
		if response.Private != nil {
			e.private = response.GetPrivate()
		}
		at = response.GetRenewAt()
	}
	return nil
}

func (e *ephemeral) close() error {
	ctx, cancel := context.WithTimeout(context.Background(), upkeepTimeout)
	defer cancel()
	request := &wire.CloseEphemeralResource_Request{TypeName: e.typ, Private: e.private}
	_, err := exchange(ctx, e.conn, call{closeEphemeral, e.typ}, request, &wire.CloseEphemeralResource_Response{})
	return err
}
