package cli

import (
	"golang.org/x/term"

	"github.com/plangate/plangate/cmd/internal/render"
	"github.com/plangate/plangate/engine"
)

// progress starts reporting to standard error.
func (s *session) progress() *render.Progress {
	if !canDraw(s.stderr) || s.verbose {
		return render.NewProgress(s.stderr, nil)
	}
	return render.NewProgress(s.stderr, func() int {
		if width, _, err := term.GetSize(int(s.stderr.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	})
}

// reporting returns the caller with its events sent to receive.
func (s *session) reporting(receive func(engine.Event)) engine.Caller {
	caller := s.caller
	caller.Progress = func(event engine.Event) {
		event.Message = s.rename(event.Message)
		receive(event)
	}
	return caller
}

// quietly returns a caller whose run shows only its notes and the status line, and the function that ends it.
func (s *session) quietly() (caller engine.Caller, done func()) {
	progress := s.progress()
	return s.reporting(func(event engine.Event) {
		if event.Kind == engine.EventNote {
			progress.Show(event)
		} else {
			progress.Track(event)
		}
	}), progress.Close
}
