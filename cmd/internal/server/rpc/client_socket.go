package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"log"
	"math"
	"net"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/engine"
)

type socketTransport struct {
	path   string
	serial atomic.Uint64
	// planChanged is set on the transport of a subscription.
	planChanged func(engine.PlanListing)

	dialing sync.Mutex
	conn    *jsonrpc2.Conn // guarded by dialing

	reporting sync.Mutex
	listeners map[string]func(engine.Event) // by progress token; guarded by reporting
}

func (t *socketTransport) call(
	ctx context.Context, caller engine.Caller, method string, params json.RawMessage,
) (json.RawMessage, error) {
	conn, err := t.connect(ctx, caller.Actor)
	if err != nil {
		return nil, err
	}
	id := t.serial.Add(1)
	token := json.RawMessage(strconv.FormatUint(id, 10))
	if caller.Progress != nil {
		params = withMeta(params, token)
		defer t.listen(string(token), caller.Progress)()
	}
	var result json.RawMessage
	err = conn.Call(ctx, method, params, &result, jsonrpc2.PickID(jsonrpc2.ID{Num: id}))
	if err != nil && ctx.Err() != nil {
		_ = conn.Notify(ctx, methodCancel, cancelParams{token}) // A lost connection cancels the call too.
	}
	return result, err
}

func (t *socketTransport) connect(ctx context.Context, actor string) (*jsonrpc2.Conn, error) {
	t.dialing.Lock()
	defer t.dialing.Unlock()
	if t.conn != nil {
		select {
		case <-t.conn.DisconnectNotify():
		default:
			return t.conn, nil
		}
	}
	socket, err := new(net.Dialer).DialContext(ctx, "unix", t.path)
	if err != nil {
		return nil, err
	}
	silent := jsonrpc2.SetLogger(log.New(io.Discard, "", 0))
	conn := jsonrpc2.NewConn(context.Background(), frames{socket, bufio.NewReader(socket)}, t, silent)
	if err := conn.Call(ctx, methodIdentify, identity{actor}, nil); err != nil {
		_ = conn.Close()
		return nil, err
	}
	t.conn = conn
	return conn, nil
}

func (t *socketTransport) listen(token string, report func(engine.Event)) (stop func()) {
	t.reporting.Lock()
	defer t.reporting.Unlock()
	if t.listeners == nil {
		t.listeners = map[string]func(engine.Event){}
	}
	t.listeners[token] = report
	return func() {
		t.reporting.Lock()
		defer t.reporting.Unlock()
		delete(t.listeners, token)
	}
}

// Handle implements [jsonrpc2.Handler] for the daemon's notifications.
func (t *socketTransport) Handle(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) {
	if r.Params == nil {
		return
	}
	var plan engine.PlanListing
	if r.Method == notifyPlanStatus && t.planChanged != nil && json.Unmarshal(*r.Params, &plan) == nil {
		t.planChanged(plan)
	}
	var p progress
	if r.Method != notifyProgress || json.Unmarshal(*r.Params, &p) != nil {
		return
	}
	t.reporting.Lock()
	defer t.reporting.Unlock()
	if report := t.listeners[string(p.Token)]; report != nil {
		report(p.Value.event())
	}
}

func (t *socketTransport) close() error {
	t.dialing.Lock()
	defer t.dialing.Unlock()
	if t.conn != nil {
		_ = t.conn.Close() // It fails only if the daemon closed it first.
	}
	return nil
}

// frames is a client's [jsonrpc2.ObjectStream].
type frames struct {
	net.Conn
	reader *bufio.Reader
}

func (f frames) ReadObject(into any) error {
	message, err := readFrame(f.reader, math.MaxInt32-1)
	if err != nil {
		return err
	}
	return json.Unmarshal(message.Data, into)
}

func (f frames) WriteObject(object any) error {
	data, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return writeFrame(f.Conn, data)
}
