package door

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/plangate/plangate/engine"
)

// Message is one message from a client, of which only a bounded part is kept.
// Write its bytes to it as they arrive.
type Message struct {
	// Data is the message. If that is longer than the limit, Data is one byte longer than the limit.
	Data []byte

	limit int
	skim  skimmer
}

// HTTPHandler answers the one message of an HTTP request, whose origin and token have been checked.
type HTTPHandler func(life Lifetime, w http.ResponseWriter, r *http.Request, bearer engine.Caller, message Message)

// NewMessage returns an empty message that keeps a little over limit bytes.
func NewMessage(limit int) Message { return Message{limit: limit} }

// ReadMessage reads a message that ends where the reader does.
func ReadMessage(from io.Reader, limit int) (Message, error) {
	message := NewMessage(limit)
	_, err := io.Copy(&message, from)
	return message, err
}

// Write never fails.
func (m *Message) Write(p []byte) (int, error) {
	m.Data = append(m.Data, p[:min(len(p), m.limit+1-len(m.Data))]...)
	for _, c := range p {
		m.skim.step(c)
	}
	return len(p), nil
}

// ID returns the message's id, or nil if it has no usable one. It is found wherever it
// stands, even in a message that is too long or too deep to parse, so that a refusal reaches its caller.
func (m *Message) ID() json.RawMessage {
	if !ValidID(m.skim.id) {
		return nil
	}
	return m.skim.id
}

// Method returns the message's method, which is found as its id is.
func (m *Message) Method() (method string) {
	_ = json.Unmarshal(m.skim.method, &method) // Anything but a string is no method.
	return method
}

// ValidID reports whether a JSON text is a string or a number.
func ValidID(id json.RawMessage) bool {
	return json.Valid(id) && (id[0] == '"' || id[0] == '-' || '0' <= id[0] && id[0] <= '9')
}

// skimmer picks the members id and method out of a JSON object in constant memory.
type skimmer struct {
	id, method []byte

	depth           int
	quoted, escaped bool
	// name and token are the member of the outer object that is being read, and its text so far.
	name  string
	token []byte
}

const maxToken = 1024

func (s *skimmer) step(c byte) {
	switch {
	case s.quoted:
		s.quoted = s.escaped || c != '"'
		s.escaped = !s.escaped && c == '\\'
		s.keep(c)
	case c == '{' || c == '[':
		s.depth++
	case c == '}' || c == ']':
		s.endMember()
		s.depth--
	case c == ',':
		s.endMember()
	case c == ':' && s.depth == 1:
		s.name = string(s.token)
		s.token = nil
	case c > ' ':
		s.quoted = c == '"'
		s.keep(c)
	}
}

func (s *skimmer) keep(c byte) {
	if s.depth == 1 && len(s.token) <= maxToken {
		s.token = append(s.token, c)
	}
}

func (s *skimmer) endMember() {
	if s.depth != 1 {
		return
	}
	switch {
	case len(s.token) > maxToken:
	case s.name == `"id"`:
		s.id = s.token
	case s.name == `"method"`:
		s.method = s.token
	}
	s.name = ""
	s.token = nil
}

// maxBatch bounds the messages of one batch, each of which can cost a whole answer.
const maxBatch = 1000

// SplitBatch returns the messages in a JSON list.
func SplitBatch(batch []byte) ([]json.RawMessage, error) {
	decoder := json.NewDecoder(bytes.NewReader(batch))
	if _, err := decoder.Token(); err != nil {
		return nil, err
	}
	var messages []json.RawMessage
	for decoder.More() {
		if len(messages) == maxBatch {
			return nil, fmt.Errorf("a batch holds at most %d messages", maxBatch)
		}
		var message json.RawMessage
		if err := decoder.Decode(&message); err != nil {
			return nil, err
		}
		messages = append(messages, message)
	}
	if len(messages) == 0 {
		return nil, errors.New("a batch must not be empty")
	}
	return messages, nil
}
