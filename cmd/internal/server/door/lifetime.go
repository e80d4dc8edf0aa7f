package door

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Lifetime is the two steps in which a server stops. Once it is closing it reads no more
// requests, and answers those it has. Once it is aborted it cancels them.
type Lifetime struct {
	Closing, Aborted context.Context
	// Close and Abort take the steps. Abort implies Close.
	Close, Abort context.CancelFunc
}

// NewLifetime returns a lifetime that is aborted when ctx ends.
func NewLifetime(ctx context.Context) Lifetime {
	var l Lifetime
	l.Aborted, l.Abort = context.WithCancel(ctx)
	l.Closing, l.Close = context.WithCancel(l.Aborted)
	return l
}

// Connection returns a lifetime that takes each step with l, and can also take it alone.
// The caller must abort it in the end.
func (l Lifetime) Connection() Lifetime {
	child := NewLifetime(l.Aborted)
	unlink := context.AfterFunc(l.Closing, child.Close)
	context.AfterFunc(child.Closing, func() { unlink() })
	return child
}

// Await waits for calls in progress. After an abort it waits only briefly, since a client
// that has stopped reading would keep the last answers from ever being written.
func (l Lifetime) Await(calls *sync.WaitGroup) {
	const lastAnswers = 500 * time.Millisecond
	done := make(chan struct{})
	go func() {
		calls.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-l.Aborted.Done():
		select {
		case <-done:
		case <-time.After(lastAnswers):
		}
	}
}

// Receive delivers what read returns until it fails or the lifetime is closing, and returns read's error.
// A read of standard input cannot be interrupted, so the last one may be left waiting.
func (l Lifetime) Receive(read func() (Message, error), deliver func(Message)) error {
	messages := make(chan Message)
	failed := make(chan error, 1)
	go func() {
		for {
			message, err := readSafely(read)
			if err != nil {
				failed <- err
				return
			}
			select {
			case messages <- message:
			case <-l.Closing.Done():
				return
			}
		}
	}()
	for {
		select {
		case message := <-messages:
			deliver(message)
		case err := <-failed:
			return err
		case <-l.Closing.Done():
			return nil
		}
	}
}

// readSafely turns a panic of read into an error, which ends only its connection.
func readSafely(read func() (Message, error)) (message Message, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("an internal error occurred while a message was read")
		}
	}()
	return read()
}
