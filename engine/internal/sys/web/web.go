package web

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// Attempts is how often a transfer is tried.
const Attempts = 4

const (
	maxDocumentBytes = 32 << 20
	maxDownloadBytes = 4 << 30
	progressInterval = 2 * time.Second
)

// FirstPause is the wait before a second attempt, and StallLimit the longest silence. Tests shorten them.
var (
	FirstPause = 500 * time.Millisecond
	StallLimit = time.Minute
)

// ErrNotFound is the answer 404.
var ErrNotFound = errors.New("not found")

var (
	errStalled = errors.New("the server stopped sending")
	errPlain   = errors.New("the link does not use HTTPS")
)

// Client fetches over HTTPS. It retries whole transfers, because a connection is most often lost in the body.
type Client struct {
	// AllowPlain lets a link use HTTP. One that uses HTTPS is still never redirected to HTTP.
	AllowPlain bool

	client     *http.Client
	authorizer authorizer
	progress   func(string)
}

// UnauthorizedError is a registry's refusal that a token may mend.
type UnauthorizedError struct {
	error
	Advice string
}

// New returns a client for the registry at host, and for wherever that sends it.
func New(transport http.RoundTripper, host string, progress func(string)) *Client {
	w := &Client{progress: progress}
	w.authorizer = authorizer{next: cmp.Or(transport, http.DefaultTransport), host: host, token: tokenFor(host)}
	w.client = &http.Client{Transport: w.authorizer, CheckRedirect: checkRedirect}
	return w
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	if next.URL.Scheme != "https" && earlier[len(earlier)-1].URL.Scheme == "https" {
		return errPlain
	}
	if len(earlier) >= 10 {
		return http.ErrUseLastResponse
	}
	return nil
}

// GetJSON decodes a document, and returns the URL that redirects led to.
func (w *Client) GetJSON(ctx context.Context, from *url.URL, into any) (*url.URL, error) {
	page, err := w.Get(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(page.Body, into); err != nil {
		return nil, fmt.Errorf("%s did not answer in the registry's format: %w", display(from), err)
	}
	return page.URL, nil
}

// Page is a small document.
type Page struct {
	// URL is where redirects led.
	URL    *url.URL
	Header http.Header
	Body   []byte
}

// Get fetches a document.
func (w *Client) Get(ctx context.Context, from *url.URL) (page Page, err error) {
	err = w.transfer(ctx, from, maxDocumentBytes, func(response *http.Response, body io.Reader) error {
		data, err := io.ReadAll(body)
		page = Page{URL: response.Request.URL, Header: response.Header, Body: data}
		return err
	})
	return page, err
}

// Download writes a file, and returns its SHA-256.
func (w *Client) Download(ctx context.Context, from *url.URL, path, what string) (string, error) {
	sum := sha256.New()
	err := w.transfer(ctx, from, maxDownloadBytes, func(response *http.Response, body io.Reader) error {
		file, err := os.Create(path)
		if err != nil {
			return err
		}
		sum.Reset()
		w.progress("Downloading " + what)
		meter := &meter{what: what, total: response.ContentLength, shown: time.Now(), show: w.progress}
		_, err = io.Copy(io.MultiWriter(file, sum, meter), body)
		return errors.Join(err, file.Close())
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

type consumer func(response *http.Response, body io.Reader) error

func (w *Client) transfer(ctx context.Context, from *url.URL, limit int64, consume consumer) error {
	for attempt := 0; ; attempt++ {
		retry, pause, err := w.attempt(ctx, from, limit, consume, attempt)
		switch {
		case err == nil:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case !retry || attempt+1 == Attempts:
			return fmt.Errorf("fetching %s: %w", display(from), err)
		}
		w.progress(fmt.Sprintf("Trying %s again: %v", display(from), err))
		select {
		case <-ctx.Done():
		case <-time.After(min(pause, time.Minute)):
		}
	}
}

// attempt makes one request, and says whether and when a failed one is worth repeating.
func (w *Client) attempt(
	ctx context.Context, from *url.URL, limit int64, consume consumer, number int,
) (bool, time.Duration, error) {
	if from.Scheme != "https" && !w.AllowPlain {
		return false, 0, errPlain
	}
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(StallLimit, func() { cancel(errStalled) })
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(watched, http.MethodGet, from.String(), nil)
	if err != nil {
		return false, 0, withoutURL(err)
	}
	request.Header.Set("User-Agent", "plangate")
	response, err := w.client.Do(request)
	retry, _ := retryablehttp.DefaultRetryPolicy(ctx, response, err)
	pause := retryablehttp.DefaultBackoff(FirstPause, time.Minute, number, response)
	if err != nil {
		return retry && !errors.Is(err, errPlain), pause, withoutURL(err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK, http.StatusNoContent:
	case http.StatusNotFound:
		return false, 0, ErrNotFound
	default:
		return retry, pause, w.refusal(response)
	}
	err = consume(response, watchedReader{http.MaxBytesReader(nil, response.Body, limit), watchdog})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return false, 0, fmt.Errorf("it is larger than %d MiB", limit>>20)
	}
	return true, pause, err
}

func (w *Client) refusal(response *http.Response) error {
	code := response.StatusCode
	err := fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	advice := w.authorizer.advice(response.Request)
	if advice != "" && (code == http.StatusUnauthorized || code == http.StatusForbidden) {
		return UnauthorizedError{err, advice}
	}
	return err
}

// display leaves out credentials and the query, which in a download link is often a token.
func display(link *url.URL) string {
	return (&url.URL{Scheme: link.Scheme, Host: link.Host, Path: link.Path}).String()
}

func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

// watchedReader holds off a watchdog for as long as bytes arrive.
type watchedReader struct {
	io.Reader
	watchdog *time.Timer
}

func (r watchedReader) Read(p []byte) (int, error) {
	r.watchdog.Reset(StallLimit)
	return r.Reader.Read(p)
}

// meter reports how much of a long download has arrived.
type meter struct {
	what        string
	done, total int64
	shown       time.Time
	show        func(string)
}

func (m *meter) Write(p []byte) (int, error) {
	m.done += int64(len(p))
	if time.Since(m.shown) >= progressInterval {
		line := fmt.Sprintf("Downloading %s: %d MiB", m.what, m.done>>20)
		if m.total > 0 {
			line += fmt.Sprintf(" of %d", m.total>>20)
		}
		m.show(line)
		m.shown = time.Now()
	}
	return len(p), nil
}
