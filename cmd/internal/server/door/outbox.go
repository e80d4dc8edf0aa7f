package door

import (
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/tools"
)

const (
	// WriteTimeout is how long a client may leave one message unread. It is then reported, and a daemon drops it.
	WriteTimeout = 30 * time.Second
	// unreadAfter is how long the write of an answer may take before it counts against its actor's limit.
	// Were it to count at once, a client could read it and be refused its next call before the write returned.
	unreadAfter = 250 * time.Millisecond

	// progressBacklog is how many bytes may wait for a client before its progress is dropped.
	progressBacklog = 1 << 20
	// readingBacklog is how many may wait before no more of its requests are read.
	readingBacklog = 8 << 20
)

// Sender writes one message to a client, and may block until the client reads.
type Sender func(message []byte, notification bool) error

// Outbox sends one client its messages, in order. Whoever adds one never waits for the client,
// so a client that stops reading holds up no plan or apply. It is safe for concurrent use.
type Outbox struct {
	front *Front
	life  Lifetime
	actor func() string
	send  Sender

	mu    sync.Mutex
	queue []outgoing // guarded by mu
	// backlog is the size of the queue in bytes.
	backlog int // guarded by mu
	// writing is set while a goroutine empties the queue.
	writing bool // guarded by mu
	stopped bool // guarded by mu
	// changed is closed, and replaced, whenever the writer has made headway.
	changed chan struct{} // guarded by mu
}

// outgoing is a message in an outbox.
type outgoing struct {
	data []byte
	// answers is how many calls it answers. They count against actor until it is read.
	answers int
	actor   string
}

// NewOutbox returns the outbox of a connection. It aborts life when the client can no longer be written to.
func (f *Front) NewOutbox(life Lifetime, actor func() string, send Sender) *Outbox {
	return &Outbox{front: f, life: life, actor: actor, send: send, changed: make(chan struct{})}
}

// Answer sends a response, or a list of that many. Until it is read, its calls count as in progress.
func (o *Outbox) Answer(message any, answers int) { o.add(message, answers) }

// Notify sends a notification that must not be lost. Its sender calls AwaitRoom first.
func (o *Outbox) Notify(message any) { o.add(message, 0) }

// Progress sends a notification, unless the client has fallen behind.
func (o *Outbox) Progress(message any) {
	o.mu.Lock()
	behind := o.backlog > progressBacklog
	o.mu.Unlock()
	if !behind {
		o.add(message, 0)
	}
}

func (o *Outbox) add(message any, answers int) {
	data, err := json.Marshal(message)
	if err != nil {
		o.fail(err)
		return
	}
	next := outgoing{data: data, answers: answers, actor: o.actor()}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.stopped {
		return
	}
	o.queue = append(o.queue, next)
	o.backlog += len(data)
	o.front.count(tools.AccountOf(next.actor), answers)
	if !o.writing {
		o.writing = true
		go o.write()
	}
}

func (o *Outbox) write() {
	for next, ok := o.take(); ok; next, ok = o.take() {
		var err error
		send := func() error { return o.send(next.data, next.answers == 0) }
		bug := o.front.Contain("writing to a client", func() { err = o.front.Deliver(next.actor, next.answers, send) })
		if bug != nil {
			err = bug
		}
		if err != nil {
			o.fail(err)
		}
	}
}

// take returns the next message. When there is none, the writer must end.
func (o *Outbox) take() (next outgoing, ok bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	close(o.changed)
	o.changed = make(chan struct{})
	if len(o.queue) == 0 {
		o.writing = false
		return outgoing{}, false
	}
	return o.removeFirst(), true
}

func (o *Outbox) removeFirst() outgoing {
	first := o.queue[0]
	o.queue[0] = outgoing{}
	o.queue = o.queue[1:]
	o.backlog -= len(first.data)
	o.front.count(tools.AccountOf(first.actor), -first.answers)
	return first
}

func (o *Outbox) fail(err error) {
	o.front.Logger.Debug("the client can no longer be written to", "actor", o.actor(), "error", err)
	o.discard()
	o.life.Abort()
}

// discard drops the messages that wait, and all later ones.
func (o *Outbox) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.stopped = true
	for len(o.queue) > 0 {
		o.removeFirst()
	}
}

// AwaitRoom waits while the client has much to read, unless the connection is closing.
// The connection's reader calls it before each request, since even a refusal takes memory.
func (o *Outbox) AwaitRoom() {
	o.await(o.life.Closing.Done(), func() bool { return o.backlog <= readingBacklog })
}

// Flush waits until all that was added has been written. After an abort it waits only briefly.
func (o *Outbox) Flush() {
	var flushing sync.WaitGroup
	flushing.Go(func() { o.await(nil, func() bool { return !o.writing }) })
	o.life.Await(&flushing)
}

// Stop drops what is left, and returns once no write is in progress. The sender must have a deadline.
func (o *Outbox) Stop() {
	o.discard()
	o.await(nil, func() bool { return !o.writing })
}

// await returns once holds, which is called under the lock, reports true, or else when giveUp is closed.
func (o *Outbox) await(giveUp <-chan struct{}, holds func() bool) {
	for {
		o.mu.Lock()
		done, changed := holds(), o.changed
		o.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-giveUp:
			return
		}
	}
}

// Deliver runs one write to a client. While that is stuck, its answers count as the actor's calls in progress.
// One that reaches WriteTimeout is reported; ending it is up to its transport.
func (f *Front) Deliver(actor string, answers int, write func() error) error {
	account := tools.AccountOf(actor)
	unread := time.AfterFunc(unreadAfter, func() { f.count(account, answers) })
	defer func() {
		if !unread.Stop() {
			f.count(account, -answers)
		}
	}()
	report := sync.OnceFunc(func() {
		f.Waits.TimedOut(engine.WaitOnClient, WriteTimeout, "actor", actor, "doing", "reading a message")
	})
	defer time.AfterFunc(WriteTimeout, report).Stop()

	err := write()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		report()
	}
	return err
}
