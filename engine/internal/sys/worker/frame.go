package worker

import (
	"bufio"
	"encoding/binary"
	"io"
)

// A request's tag is its method. A reply's tag is one of these.
const (
	replyResult = "result"
	replyFault  = "fault"
	replyError  = "error"
	// replyPanic leaves the worker's caches in doubt, so the parent replaces it.
	replyPanic = "panic"
)

// frame is one message between a worker and its parent.
type frame struct {
	tag  string
	body []byte
}

func writeFrame(w *bufio.Writer, f frame) error {
	head := binary.BigEndian.AppendUint16(nil, uint16(len(f.tag)))
	head = binary.BigEndian.AppendUint64(head, uint64(len(f.body)))
	// A bufio.Writer keeps its first error for Flush.
	_, _ = w.Write(head)
	_, _ = w.WriteString(f.tag)
	_, _ = w.Write(f.body)
	return w.Flush()
}

// readFrame refuses a body longer than most, which is how a stream that holds no frames shows.
func readFrame(r io.Reader, most uint64) (frame, error) {
	var head [10]byte
	if _, err := io.ReadFull(r, head[:]); err != nil {
		return frame{}, err
	}
	tagSize := uint64(binary.BigEndian.Uint16(head[:]))
	bodySize := binary.BigEndian.Uint64(head[2:])
	if bodySize > most {
		return frame{}, io.ErrUnexpectedEOF
	}
	data := make([]byte, tagSize+bodySize)
	if _, err := io.ReadFull(r, data); err != nil {
		return frame{}, err
	}
	return frame{tag: string(data[:tagSize]), body: data[tagSize:]}, nil
}
