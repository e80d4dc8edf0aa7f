package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/plangate/plangate/engine"
)

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// canDraw reports whether file is a terminal that understands colour and erasing.
func canDraw(file *os.File) bool {
	return isTerminal(file) && os.Getenv("TERM") != "dumb" && enableEscapes(file)
}

// needPerson refuses to go on where a question could not be asked. flag is what answers it beforehand.
func (s *session) needPerson(flag string) error {
	if isTerminal(s.stdin) && !s.json {
		return nil
	}
	why := "without a terminal"
	if s.json {
		why = "under --json"
	}
	return engine.NewError(engine.InvalidArgument, fmt.Sprintf("Add %s to go ahead without being asked.", flag),
		fmt.Sprintf("%s needs %s %s, because there is no prompt", s.cmd.Name(), flag, why))
}

// ask puts a question on the terminal and returns the line that answers it, or io.EOF.
func (s *session) ask(question string) (string, error) {
	fmt.Fprint(s.stderr, question)
	line, err := s.await(func() ([]byte, error) {
		// A terminal gives one line a read, so the buffer takes nothing from the next answer.
		return bufio.NewReader(s.stdin).ReadBytes('\n')
	})
	if err != nil {
		fmt.Fprintln(s.stderr)
	}
	return strings.TrimSpace(string(line)), err
}

// passphrase asks for a key's passphrase without echoing it.
func (s *session) passphrase() ([]byte, error) {
	fd := int(s.stdin.Fd())
	mode, err := term.GetState(fd)
	if err != nil {
		return nil, engine.NewError(engine.InvalidArgument, "Load the key with ssh-add, and leave out --key.",
			"the key has a passphrase, and there is no terminal to ask for it on")
	}
	fmt.Fprint(s.stderr, "Passphrase of the key: ")
	defer fmt.Fprintln(s.stderr)
	phrase, err := s.await(func() ([]byte, error) { return term.ReadPassword(fd) })
	// Ctrl-C leaves the read waiting with the echo off.
	return phrase, errors.Join(err, term.Restore(fd, mode))
}

// await runs a read of the terminal that Ctrl-C can abandon.
func (s *session) await(read func() ([]byte, error)) ([]byte, error) {
	type answer struct {
		text []byte
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		text, err := read()
		answered <- answer{text, err}
	}()
	select {
	case got := <-answered:
		return got.text, got.err
	case <-s.ctx.Done():
		return nil, s.ctx.Err()
	}
}

// confirm asks a question whose default answer is no.
func (s *session) confirm(question string) (bool, error) {
	answer, err := s.ask("\n" + question + " [y/N] ")
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

func (a *app) wantsColor() bool {
	return !a.noColor && os.Getenv("NO_COLOR") == "" && canDraw(a.stdout)
}
