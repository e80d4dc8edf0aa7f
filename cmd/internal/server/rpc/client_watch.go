package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/plangate/plangate/engine"
)

// planWatcher receives a subscription to plans.
type planWatcher struct {
	ready   func()
	changed func(engine.PlanListing)
}

// WatchPlans is [engine.Engine.WatchPlans]. It fails when the connection is lost.
func (c *Client) WatchPlans(
	ctx context.Context, caller engine.Caller, ready func(), changed func(engine.PlanListing),
) error {
	err := c.transport.watch(ctx, caller, planWatcher{ready, changed})
	if ctx.Err() != nil {
		return nil
	}
	return c.explain(ctx, err)
}

// watch has a connection of its own, whose end is that of the subscription.
func (t *socketTransport) watch(ctx context.Context, caller engine.Caller, watcher planWatcher) error {
	own := &socketTransport{path: t.path, planChanged: watcher.changed}
	conn, err := own.connect(ctx, caller.Actor)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.Call(ctx, methodSubscribe, struct{}{}, nil); err != nil {
		return err
	}
	watcher.ready()
	select {
	case <-conn.DisconnectNotify():
		return errors.New("the connection ended")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *httpTransport) watch(ctx context.Context, _ engine.Caller, watcher planWatcher) error {
	body, err := t.post(ctx, methodSubscribe, json.RawMessage("{}"))
	if err != nil {
		return err
	}
	defer body.Close()
	return readPlanChanges(body, watcher)
}

// readPlanChanges reads an event stream: the response to the subscription, and then its notifications.
func readPlanChanges(body io.Reader, watcher planWatcher) error {
	reader := bufio.NewReader(body)
	for {
		line, err := readMessageLine(reader)
		if err != nil {
			return err
		}
		var message struct {
			response
			Method string             `json:"method"`
			Params engine.PlanListing `json:"params"`
		}
		if err := json.Unmarshal(line, &message); err != nil {
			return err
		}
		switch {
		case message.Error != nil:
			return message.Error
		case message.Method == "":
			watcher.ready()
		case message.Method == notifyPlanStatus:
			watcher.changed(message.Params)
		}
	}
}
