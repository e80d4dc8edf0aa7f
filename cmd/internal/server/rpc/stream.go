package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/policy/plaintext"
)

// batchParallelism bounds the calls of one batch that run together,
// so that a long batch stays within its actor's limit.
const batchParallelism = 8

// stream is the [jsonrpc2.ObjectStream] of a server's connection. It gives the library only valid, single requests.
// A request from a batch has the batch's key as its Meta, and its response must have the same.
type stream struct {
	requests chan *jsonrpc2.Request
	// unfinished counts the requests that have been received and are not finished.
	unfinished sync.WaitGroup
	outbox     *door.Outbox

	// incoming is the request that the library is reading. Only its reading goroutine uses it.
	incoming *jsonrpc2.Request
	// outgoing is the response that the library is sending, or else notifying is the method of its notification.
	// It sends one at a time.
	outgoing  *jsonrpc2.Response
	notifying string

	mu        sync.Mutex
	batches   map[string]*batch // by key; guarded by mu
	lastBatch uint64            // guarded by mu
}

// batch gathers the responses to the requests of one list.
type batch struct {
	// turns holds a token for each call that is running.
	turns      chan struct{}
	unfinished int        // guarded by the stream's mu
	responses  []response // guarded by the stream's mu
}

func newStream(outbox *door.Outbox) *stream {
	return &stream{
		requests: make(chan *jsonrpc2.Request),
		outbox:   outbox,
		batches:  map[string]*batch{},
	}
}

// receive passes on the requests in a message, and answers whatever else it holds.
func (s *stream) receive(message []byte) {
	message = bytes.TrimSpace(plaintext.Decode(message))
	if !json.Valid(message) {
		s.refuse(nil, protocolError(jsonrpc2.CodeParseError, errors.New("the message is not valid JSON")))
		return
	}
	if message[0] == '[' {
		s.receiveBatch(message)
		return
	}
	request, invalid := parseRequest(message)
	if invalid != nil {
		s.outbox.Answer(invalid, 1)
		return
	}
	s.pass(request)
}

func (s *stream) receiveBatch(list []byte) {
	members, err := door.SplitBatch(list)
	if err != nil {
		s.refuse(nil, protocolError(jsonrpc2.CodeInvalidRequest, err))
		return
	}
	var requests []*jsonrpc2.Request
	var refusals []response
	for _, member := range members {
		request, invalid := parseRequest(member)
		if invalid != nil {
			refusals = append(refusals, *invalid)
		} else {
			requests = append(requests, request)
		}
	}
	if len(requests) == 0 {
		s.outbox.Answer(refusals, len(refusals))
		return
	}
	key := s.addBatch(&batch{
		turns:      make(chan struct{}, batchParallelism),
		unfinished: len(requests),
		responses:  refusals,
	})
	for _, request := range requests {
		request.Meta = &key
		s.pass(request)
	}
}

func (s *stream) addBatch(b *batch) (key json.RawMessage) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastBatch++
	key = strconv.AppendUint(nil, s.lastBatch, 10)
	s.batches[string(key)] = b
	return key
}

func (s *stream) pass(request *jsonrpc2.Request) {
	s.unfinished.Add(1)
	s.requests <- request
}

// awaitTurn waits until the request's batch, if it has one, has room for another call.
func (s *stream) awaitTurn(request *jsonrpc2.Request) (endTurn func()) {
	if request.Meta == nil {
		return func() {}
	}
	s.mu.Lock()
	turns := s.batches[string(*request.Meta)].turns
	s.mu.Unlock()
	turns <- struct{}{}
	return func() { <-turns }
}

// finish must be called for every request, after its response if it takes one.
// The last request of a batch sends the batch's responses.
func (s *stream) finish(request *jsonrpc2.Request) {
	defer s.unfinished.Done()
	if request.Meta == nil {
		return
	}
	if responses := s.leaveBatch(string(*request.Meta)); len(responses) > 0 {
		s.outbox.Answer(responses, len(responses))
	}
}

// leaveBatch returns the responses of a batch once all its requests have left it.
func (s *stream) leaveBatch(key string) []response {
	s.mu.Lock()
	defer s.mu.Unlock()
	b := s.batches[key]
	b.unfinished--
	if b.unfinished > 0 {
		return nil
	}
	delete(s.batches, key)
	return b.responses
}

// ReadObject implements [jsonrpc2.ObjectStream]. The parameters follow in restoreSpelling.
func (s *stream) ReadObject(into any) error {
	request, open := <-s.requests
	if !open {
		return io.EOF
	}
	s.incoming = request
	envelope := *request
	envelope.Params = nil
	data, err := json.Marshal(envelope)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// restoreSpelling is the library's hook for a request that it has read. It gives the request its id and
// parameters byte for byte. The library would decode parameters into a map, where {"only": ["a"], "only": ["b"]}
// becomes {"only": ["b"]}, and a tool could no longer refuse it.
func (s *stream) restoreSpelling(request *jsonrpc2.Request, _ *jsonrpc2.Response) {
	request.ID = s.incoming.ID
	request.Params = s.incoming.Params
	s.incoming = nil
}

// noteOutgoing is the library's hook for a message that it is about to write.
// WriteObject itself gets a type that could be read only by encoding and decoding it.
func (s *stream) noteOutgoing(notification *jsonrpc2.Request, outgoing *jsonrpc2.Response) {
	s.outgoing = outgoing
	s.notifying = ""
	if notification != nil {
		s.notifying = notification.Method
	}
}

// WriteObject implements [jsonrpc2.ObjectStream]. It never waits for the client.
func (s *stream) WriteObject(object any) error {
	outgoing := s.outgoing
	s.outgoing = nil
	switch {
	case s.notifying == notifyProgress:
		s.outbox.Progress(object)
	case outgoing == nil:
		s.outbox.Notify(object)
	case outgoing.Meta == nil:
		s.outbox.Answer(toWire(outgoing), 1)
	default:
		s.mu.Lock()
		defer s.mu.Unlock()
		b := s.batches[string(*outgoing.Meta)]
		b.responses = append(b.responses, toWire(outgoing))
	}
	return nil
}

// Close implements [jsonrpc2.ObjectStream]. The transport is its owner's to close.
func (s *stream) Close() error { return nil }

// refuse answers a message that the library never sees.
func (s *stream) refuse(id json.RawMessage, failure *jsonrpc2.Error) {
	s.outbox.Answer(failed(id, failure), 1)
}
