package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// interrupts answers Ctrl-C, SIGTERM and SIGHUP. Each signal takes the next of the steps,
// and one that finds none left ends the context.
type interrupts struct {
	signals, pipes chan os.Signal
	cancel         context.CancelFunc

	mu    sync.Mutex // guards steps
	steps []func()
}

func watchInterrupts(parent context.Context) (context.Context, *interrupts) {
	ctx, cancel := context.WithCancel(parent)
	i := &interrupts{signals: make(chan os.Signal, 4), pipes: make(chan os.Signal, 1), cancel: cancel}
	signal.Notify(i.signals, os.Interrupt, syscall.SIGTERM)
	// A closed terminal stops an apply as gently as Ctrl-C, unless nohup asked to go on.
	if !signal.Ignored(syscall.SIGHUP) {
		signal.Notify(i.signals, syscall.SIGHUP)
	}
	// Without this, apply | head would die in the middle of its work.
	signal.Notify(i.pipes, syscall.SIGPIPE)
	go func() {
		for {
			select {
			case <-i.signals:
				step := i.next()
				step()
			case <-ctx.Done():
				// One more interrupt ends the process, whatever it is waiting for.
				signal.Stop(i.signals)
				return
			}
		}
	}()
	return ctx, i
}

// before sets the steps that interrupts take before one ends the context. No steps restores the default.
func (i *interrupts) before(steps ...func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.steps = steps
}

func (i *interrupts) next() func() {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.steps) == 0 {
		return i.cancel
	}
	step := i.steps[0]
	i.steps = i.steps[1:]
	return step
}

func (i *interrupts) close() { i.cancel() }
