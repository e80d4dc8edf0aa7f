package worker

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
)

// Ask is Process.Call for a request and an answer that are plain data. The worker replies with Answer.
func Ask[Out, In any](ctx context.Context, p *Process, method string, request *In) (*Out, error) {
	data, err := encode(request)
	if err != nil {
		return nil, err
	}
	data, err = p.Call(ctx, method, data)
	if err != nil {
		return nil, err
	}
	return decode[Out](data)
}

// Answer replies, within a handler of Serve, to a request that Ask made.
func Answer[In, Out any](data []byte, do func(*In) (*Out, error)) ([]byte, error) {
	request, err := decode[In](data)
	if err != nil {
		return nil, err
	}
	reply, err := do(request)
	if err != nil {
		return nil, err
	}
	return encode(reply)
}

func encode[T any](message *T) ([]byte, error) {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(message); err != nil {
		return nil, fmt.Errorf("encoding a worker's message: %w", err)
	}
	return b.Bytes(), nil
}

func decode[T any](data []byte) (*T, error) {
	message := new(T)
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(message); err != nil {
		return nil, fmt.Errorf("decoding a worker's message: %w", err)
	}
	return message, nil
}
