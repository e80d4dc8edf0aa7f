package rpc

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/policy/plaintext"
)

type httpTransport struct {
	url, token string
	client     *http.Client
}

func newHTTPTransport(target Target) (*httpTransport, error) {
	address, err := url.Parse(target.Address)
	if err != nil || !isPlainWebAddress(address) {
		return nil, engine.NewError(engine.InvalidArgument,
			"Write unix:PATH, or a URL such as https://plangate.example:8443 with no password or query.",
			"--connect is not the address of a daemon")
	}
	if address.Scheme == "http" && !door.IsLoopback(address.Hostname()) {
		return nil, engine.NewError(engine.InvalidArgument, "Connect with https://.",
			fmt.Sprintf("plain HTTP would show the token to the network on its way to %s", address.Host))
	}
	token := strings.TrimSpace(plaintext.Decode(target.Token))
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, engine.NewError(engine.Forbidden,
			"Set PLANGATE_TOKEN to what the daemon's operator got from: plangate token create NAME",
			"a daemon's URL needs a token")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if target.CAFile != "" {
		transport.TLSClientConfig, err = trusting(target.CAFile)
		if err != nil {
			return nil, engine.NewError(engine.InvalidArgument, "Name a file of PEM certificates.", err.Error())
		}
	}
	// The user may have copied the URL of either route.
	base := strings.TrimSuffix(address.Path, "/")
	base = strings.TrimSuffix(base, "/rpc")
	base = strings.TrimSuffix(base, "/mcp")
	address.Path = base + "/rpc"
	address.RawPath = ""
	address.Fragment = ""
	return &httpTransport{address.String(), token, &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// isPlainWebAddress accepts an http or https URL with no password or query, either of which could hold a secret.
func isPlainWebAddress(address *url.URL) bool {
	web := address.Scheme == "http" || address.Scheme == "https"
	return web && address.Host != "" && address.User == nil && address.RawQuery == ""
}

func trusting(file string) (*tls.Config, error) {
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no certificate", file)
	}
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}, nil
}

func (t *httpTransport) call(
	ctx context.Context, caller engine.Caller, method string, params json.RawMessage,
) (json.RawMessage, error) {
	if caller.Progress != nil {
		params = withMeta(params, json.RawMessage("1"))
	}
	body, err := t.post(ctx, method, params)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return readAnswer(body, caller.Progress)
}

// post sends a request, and returns the body of its answer, which the caller must close.
func (t *httpTransport) post(ctx context.Context, method string, params json.RawMessage) (io.ReadCloser, error) {
	body, err := json.Marshal(jsonrpc2.Request{ID: jsonrpc2.ID{Num: 1}, Method: method, Params: &params})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+t.token)
	request.Header.Set("Content-Type", jsonType)
	request.Header.Set("Accept", jsonType+", "+streamType)
	answer, err := t.client.Do(request)
	if err != nil {
		return nil, err
	}
	if answer.StatusCode != http.StatusOK {
		defer answer.Body.Close()
		var refusal engine.Error
		if json.NewDecoder(answer.Body).Decode(&refusal) != nil || refusal.Name == "" {
			return nil, errors.New(answer.Status)
		}
		return nil, &refusal
	}
	return answer.Body, nil
}

// readMessageLine returns the next line that holds a message, plain or as an event.
func readMessageLine(reader *bufio.Reader) ([]byte, error) {
	for {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return nil, fmt.Errorf("the connection ended early: %w", err)
		}
		line = bytes.TrimPrefix(line, []byte("data: "))
		if line[0] == '{' {
			return line, nil
		}
	}
}

// readAnswer reads a response, which is on one line, and in an event stream the notifications before it.
func readAnswer(body io.Reader, report func(engine.Event)) (json.RawMessage, error) {
	reader := bufio.NewReader(body)
	for {
		line, err := readMessageLine(reader)
		if err != nil {
			return nil, err
		}
		var message struct {
			response
			Method string   `json:"method"`
			Params progress `json:"params"`
		}
		if err := json.Unmarshal(line, &message); err != nil {
			return nil, err
		}
		switch {
		case message.Error != nil:
			return nil, message.Error
		case message.Method == "":
			return message.Result, nil
		case message.Method == notifyProgress && report != nil:
			report(message.Params.Value.event())
		}
	}
}

func (t *httpTransport) close() error {
	t.client.CloseIdleConnections()
	return nil
}
