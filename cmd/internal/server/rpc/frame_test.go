package rpc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

const testLimit = 64

// FuzzReadFrame checks that no input makes the reader panic, stall or keep more than the limit,
// and that any body which is framed comes back, with the frame after it intact.
func FuzzReadFrame(f *testing.F) {
	for _, seed := range []string{
		"", "Content-Length: 2\r\n\r\n{}", "content-length:2\n\n{}\n", "Content-Length: -1\r\n\r\n",
		"Content-Length: 99999999999999999999\r\n\r\n", "Content-Length: 9223372036854775807\r\n\r\nx",
		"\r\n\r\n{\n", strings.Repeat("x", 512) + "\n", strings.Repeat("é", 5000),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		reader := bufio.NewReader(bytes.NewReader(input))
		for reads := 0; ; reads++ {
			message, err := readFrame(reader, testLimit)
			if len(message.Data) > testLimit+1 || reads > len(input) {
				t.Fatalf("read %d kept %d bytes", reads, len(message.Data))
			}
			if err != nil && !errors.Is(err, errNoLength) {
				break
			}
		}

		var stream bytes.Buffer
		if err := errors.Join(writeFrame(&stream, input), writeFrame(&stream, []byte("next"))); err != nil {
			t.Fatal(err)
		}
		reader = bufio.NewReader(iotest.HalfReader(&stream))
		for _, want := range [][]byte{input[:min(len(input), testLimit+1)], []byte("next")} {
			if message, err := readFrame(reader, testLimit); err != nil || !bytes.Equal(message.Data, want) {
				t.Fatalf("got %q (%v), want %q", message.Data, err, want)
			}
		}
		if _, err := readFrame(reader, testLimit); !errors.Is(err, io.EOF) {
			t.Fatalf("after the last frame: %v", err)
		}
	})
}
