package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

// errNoLength reports text that does not announce a body. Reading can go on after it.
var errNoLength = errors.New("a message must follow a Content-Length header and a blank line")

// readFrame reads one message that is framed as in the Language Server Protocol.
// It reads past the whole of a body that is over the limit, so the next frame is intact.
func readFrame(reader *bufio.Reader, limit int) (door.Message, error) {
	message := door.NewMessage(limit)
	length, err := readHeaders(reader)
	if err == nil {
		_, err = io.CopyN(&message, reader, length)
	}
	return message, err
}

func readHeaders(reader *bufio.Reader) (length int64, err error) {
	length = -1
	for headers := 0; ; {
		line, err := readHeaderLine(reader)
		if err != nil {
			return 0, err
		}
		// After a frame with no usable length, its body stands before the next frame's header.
		if _, value, found := bytes.Cut(bytes.ToLower(line), []byte("content-length:")); found {
			length, err = strconv.ParseInt(string(bytes.TrimSpace(value)), 10, 64)
			if err != nil {
				length = -1
			}
		} else if bytes.HasPrefix(line, []byte("{")) || bytes.HasPrefix(line, []byte("[")) {
			return 0, errNoLength
		}
		switch {
		case len(line) > 0:
			headers++
		case length >= 0:
			return length, nil
		case headers > 0:
			return 0, errNoLength
		}
	}
}

// readHeaderLine returns a line without its surrounding space. Of a long line it keeps both ends.
func readHeaderLine(reader *bufio.Reader) ([]byte, error) {
	const end = 128
	var line []byte
	for {
		chunk, err := reader.ReadSlice('\n')
		line = append(line, chunk...)
		if len(line) > 2*end {
			line = append(line[:end], line[len(line)-end:]...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.TrimSpace(line), err
		}
	}
}

func writeFrame(out io.Writer, body []byte) error {
	_, err := out.Write(append(fmt.Appendf(nil, "Content-Length: %d\r\n\r\n", len(body)), body...))
	return err
}
