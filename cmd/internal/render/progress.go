package render

import (
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/plangate/plangate/engine"
)

// Progress writes the events of a run as they come. It is safe for concurrent use.
type Progress struct {
	out io.Writer
	// width gives the terminal's columns. It is nil when out is not a terminal.
	width func() int
	stop  chan struct{}

	mu          sync.Mutex // guards all below
	started     time.Time
	running     map[string]step
	done, total int
	wrote       bool
	// held are lines of refreshes, which run in any order and are written sorted, a batch at a time.
	held      []string
	heldSince time.Time
	// live is set while the status line is on the screen.
	live, closed bool
}

// step is an operation that has started.
type step struct {
	kind            string
	since, reminded time.Time
}

// words holds what is said when an operation starts, goes on and ends.
var words = map[string]struct{ start, still, done string }{
	engine.EventRefresh: {"Refreshing state...", "refreshing", ""},
	engine.EventRead:    {"Reading...", "reading", "Read complete"},
	engine.EventCreate:  {"Creating...", "creating", "Creation complete"},
	engine.EventUpdate:  {"Modifying...", "modifying", "Modifications complete"},
	engine.EventDestroy: {"Destroying...", "destroying", "Destruction complete"},
}

const (
	redrawEvery = 200 * time.Millisecond
	holdFor     = 2 * time.Second
	remindEvery = 10 * time.Second
)

// NewProgress starts reporting to out. With width, a status line stays below the other lines;
// without, a slow operation is mentioned now and then. The caller must Close it.
func NewProgress(out io.Writer, width func() int) *Progress {
	p := &Progress{out: out, width: width, stop: make(chan struct{}), started: time.Now(), running: map[string]step{}}
	go func() {
		ticker := time.NewTicker(redrawEvery)
		defer ticker.Stop()
		for {
			select {
			case now := <-ticker.C:
				p.tick(now)
			case <-p.stop:
				return
			}
		}
	}()
	return p
}

// Track counts an event without giving it a line.
func (p *Progress) Track(event engine.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, isStep := words[event.Kind]; !isStep {
		return
	}
	if event.Phase == engine.PhaseStart {
		p.running[event.Addr] = step{event.Kind, time.Now(), time.Now()}
	} else {
		delete(p.running, event.Addr)
		p.done++
	}
	if event.Total > 0 {
		p.done = event.Done
		p.total = event.Total
	}
}

// Show counts an event and writes its line, if it has one.
func (p *Progress) Show(event engine.Event) {
	p.Track(event)
	switch line := eventLine(event); {
	case line == "":
	case event.Kind == engine.EventRefresh && event.Phase == engine.PhaseStart:
		p.hold(line)
	default:
		p.Say(line)
	}
}

func (p *Progress) hold(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.held) == 0 {
		p.heldSince = time.Now()
	}
	p.held = append(p.held, line)
}

func eventLine(event engine.Event) string {
	say := words[event.Kind]
	id := pick(event.ID == "", "", " [id="+clip(event.ID, 2*lineWidth)+"]")
	switch {
	case event.Kind == engine.EventNote:
		return pick(event.Addr == "", "", event.Addr+": ") + event.Message
	case event.Phase == engine.PhaseStart && say.start != "":
		return event.Addr + ": " + say.start + id
	case event.Phase == engine.PhaseDone && say.done != "":
		elapsed := time.Duration(event.ElapsedMS) * time.Millisecond
		return fmt.Sprintf("%s: %s after %s%s", event.Addr, say.done, seconds(elapsed), id)
	case event.Phase == engine.PhaseError && say.still != "":
		return fmt.Sprintf("%s: Failed while %s", event.Addr, say.still)
	default:
		return ""
	}
}

func seconds(d time.Duration) time.Duration { return d.Truncate(time.Second) }

// Say writes a line above the status line.
func (p *Progress) Say(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.say(line)
}

// say writes the held lines, and then these.
func (p *Progress) say(lines ...string) {
	slices.Sort(p.held)
	lines = append(p.held, lines...)
	p.held = nil
	if len(lines) > 0 {
		p.erase()
		fmt.Fprint(p.out, Lines(lines))
		p.wrote = true
	}
}

// Aside runs write, which uses the same screen, with the status line out of its way.
func (p *Progress) Aside(write func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	write()
}

func (p *Progress) erase() {
	if p.live {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.live = false
	}
}

func (p *Progress) tick(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.heldSince) >= holdFor {
		p.say()
	}
	switch {
	case p.closed:
	case p.width == nil:
		p.remind(now)
	case now.Sub(p.started) >= time.Second:
		status := []rune(Escape(p.status(now)))
		fmt.Fprint(p.out, "\r\x1b[K", string(status[:min(len(status), max(p.width()-1, 1))]))
		p.live = true
	}
}

func (p *Progress) remind(now time.Time) {
	for _, addr := range sortedKeys(p.running) {
		if s := p.running[addr]; now.Sub(s.reminded) >= remindEvery {
			p.say(fmt.Sprintf("%s: Still %s... [%s elapsed]", addr, words[s.kind].still, seconds(now.Sub(s.since))))
			p.running[addr] = step{s.kind, s.since, now}
		}
	}
}

func (p *Progress) status(now time.Time) string {
	status := fmt.Sprintf("[%s] ", seconds(now.Sub(p.started)))
	switch {
	case p.total > 0:
		status += fmt.Sprintf("%d of %d done", p.done, p.total)
	case p.done > 0:
		status += fmt.Sprintf("%d done", p.done)
	default:
		status += "working"
	}
	if len(p.running) > 0 {
		status += "; waiting for " + some(sortedKeys(p.running), few)
	}
	return status
}

// Close takes the status line away, and sets the lines apart from what follows.
func (p *Progress) Close() {
	close(p.stop)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.say()
	p.erase()
	p.closed = true
	if p.wrote {
		fmt.Fprintln(p.out)
	}
}
