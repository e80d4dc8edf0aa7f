package notify

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

// bounds are the times and sizes that a notifier keeps to.
type bounds struct {
	// lookEvery is how often the state is read. Other processes change it, and say nothing.
	lookEvery time.Duration
	// The pause after a failed attempt doubles from firstPause up to longestPause.
	firstPause, longestPause time.Duration
	// giveUpAfter is how long after it was found an activity may still be sent.
	// It is below [engine.DeliveryMemory], or a late server would repeat what another has sent.
	giveUpAfter time.Duration
	// lastPosts is how long a server that stops goes on sending.
	lastPosts time.Duration
	// mostWaiting is how many activities may wait for a webhook. The oldest give way.
	mostWaiting int
}

var defaultBounds = bounds{
	lookEvery:  250 * time.Millisecond,
	firstPause: 500 * time.Millisecond, longestPause: time.Minute,
	giveUpAfter: 15 * time.Minute,
	lastPosts:   3 * time.Second,
	mostWaiting: 256,
}

// Notifier posts an estate's activity to a webhook, in order. It has goroutines of its own
// and learns everything from the state, so no plan or apply ever waits for it.
type Notifier struct {
	bounds
	front  *door.Front
	target string
	// next and once are [engine.ActivityWatch.Next] and [engine.Engine.DeliverOnce].
	next func(context.Context) ([]engine.Activity, error)
	once func(ctx context.Context, target, id string, send func() error) error

	// life is closing when it is time for the last look, and aborted when the last posts have had their time.
	life    door.Lifetime
	waiting chan waitingActivity
	work    sync.WaitGroup
}

type waitingActivity struct {
	engine.Activity
	found time.Time
}

// Start posts all that happens from now on to the target, which has passed [Check].
func Start(front *door.Front, target string) *Notifier {
	n := &Notifier{
		bounds: defaultBounds, front: front, target: target,
		next: front.Engine.WatchActivity().Next, once: front.Engine.DeliverOnce,
	}
	n.start()
	return n
}

func (n *Notifier) start() {
	n.life = door.NewLifetime(context.Background())
	n.waiting = make(chan waitingActivity, n.mostWaiting)
	n.work.Go(n.watch)
	n.work.Go(n.sendAll)
}

// Stop looks at the state once more, and gives what is left a few seconds to be sent.
func (n *Notifier) Stop() {
	defer n.life.Abort()
	defer time.AfterFunc(n.lastPosts, n.life.Abort).Stop()
	n.life.Close()
	n.work.Wait()
}

func (n *Notifier) watch() {
	defer close(n.waiting)
	failing := false
	for last := false; !last; {
		select {
		case <-time.After(n.lookEvery):
		case <-n.life.Closing.Done():
			last = true
		}
		err := n.look()
		if err != nil && !failing {
			n.front.Logger.Warn("notifications wait until the state can be read", "error", err)
		}
		failing = err != nil
	}
}

func (n *Notifier) look() error {
	defer n.front.Survive("looking for notifications")
	found, err := n.next(n.life.Aborted)
	for _, activity := range found {
		n.enqueue(waitingActivity{activity, time.Now()})
	}
	return err
}

func (n *Notifier) enqueue(activity waitingActivity) {
	for {
		select {
		case n.waiting <- activity:
			return
		default:
		}
		select {
		case oldest := <-n.waiting:
			n.reportLoss(oldest.Activity, errors.New("too many notifications are waiting for the webhook"))
		default:
		}
	}
}

func (n *Notifier) sendAll() {
	for activity := range n.waiting {
		if err := n.deliver(activity); err != nil {
			n.reportLoss(activity.Activity, err)
		}
	}
}

func (n *Notifier) reportLoss(activity engine.Activity, err error) {
	n.front.Logger.Error("a notification was not delivered",
		"event", activity.Kind, "plan", activity.PlanID, "error", err)
}

// deliver tries until the activity is sent, by this server or another, or until there is no point in going on.
func (n *Notifier) deliver(activity waitingActivity) error {
	defer n.front.Survive("sending a notification")
	ctx, cancel := context.WithDeadline(n.life.Aborted, activity.found.Add(n.giveUpAfter))
	defer cancel()
	send := func() error {
		attempt, cancel := context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
		return post(attempt, n.target, newMessage(activity.Activity))
	}
	err := errors.New("the webhook has not taken the notifications before it")
	backoff := n.firstPause
	for ctx.Err() == nil {
		err = n.once(ctx, n.target, activity.ID, send)
		failed, isPost := errors.AsType[*postError](err)
		pause := n.firstPause
		switch {
		case errors.Is(err, engine.ErrBeingDelivered):
		case !isPost || failed.final:
			return err
		default:
			pause = min(max(backoff, failed.retryAfter), n.longestPause)
			backoff = min(2*backoff, n.longestPause)
			n.front.Logger.Warn("a notification will be sent again", "event", activity.Kind, "error", err, "in", pause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	if errors.Is(err, engine.ErrBeingDelivered) {
		return nil // The other server reports its own losses.
	}
	return err
}
