package provider

import (
	"bytes"
	"io"
	"os"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// longestLogLine is where a line that has not ended is broken.
const longestLogLine = 1 << 20

// logFile is one process's use of the file that keeps providers' logs. A nil one keeps nothing.
type logFile struct {
	file   *os.File
	source string
}

// openLog opens a file to add to, which only its owner can then read. Without a path it returns nil.
func openLog(path, source string) (*logFile, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, logFailure(err)
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Mode().Perm() != 0o600 {
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		_ = file.Close() // Nothing was written.
		return nil, logFailure(err)
	}
	return &logFile{file: file, source: source}, nil
}

func logFailure(err error) error {
	return fault.New(fault.InvalidArgument, "Give --provider-log a file of your own that can be written.",
		"opening the provider log: %w", err)
}

func (l *logFile) close() {
	if l != nil {
		_ = l.file.Close() // A log that cannot be written fails no call.
	}
}

// stream returns the writer for one of the process's streams.
func (l *logFile) stream() io.Writer {
	if l == nil {
		return io.Discard
	}
	return &logStream{log: l}
}

// logStream writes whole lines, each after its provider's name, so that several processes can share the file.
type logStream struct {
	log     *logFile
	partial []byte
}

func (s *logStream) Write(p []byte) (int, error) {
	s.partial = append(s.partial, p...)
	if len(s.partial) > longestLogLine && !bytes.Contains(p, []byte("\n")) {
		s.partial = append(s.partial, '\n')
	}
	whole := bytes.LastIndexByte(s.partial, '\n') + 1
	var text []byte
	for line := range bytes.Lines(s.partial[:whole]) {
		text = append(text, s.log.source+": "...)
		text = append(text, line...)
	}
	s.partial = s.partial[whole:]
	_, _ = s.log.file.Write(text) // A log that cannot be written fails no call.
	return len(p), nil
}
