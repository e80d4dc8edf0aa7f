package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/plangate/plangate/engine"
)

// DefaultTimeout bounds a post whose context has no deadline.
const DefaultTimeout = 10 * time.Second

// client follows no redirect: a post goes where the operator said, or nowhere.
var client = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Check refuses a target that is not an http or https URL.
func Check(target string) error {
	parsed, err := url.Parse(target)
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return engine.NewError(engine.InvalidArgument, "Give a URL that begins with http:// or https://.",
			"the webhook is not an http or https URL")
	}
	return nil
}

// PostDrift sends the report as JSON, once. Any answer with a status of 300 or more is an error.
func PostDrift(ctx context.Context, target string, report *engine.DriftReport) error {
	if err := Check(target); err != nil {
		return err
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}
	err := post(ctx, target, struct {
		*engine.DriftReport
		Text string `json:"text"`
	}{report, reportText(report)})
	if failed, ok := errors.AsType[*postError](err); ok {
		return engine.NewError(engine.ProviderError,
			"Check the webhook, then run drift again. The drift marks are kept.", failed.Error())
	}
	return err
}

// postError says why a webhook did not take a post.
type postError struct {
	host, what string
	// final is set for an answer that another attempt would only get again.
	final bool
	// retryAfter is how long the webhook asked to be left alone.
	retryAfter time.Duration
}

func (e *postError) Error() string { return fmt.Sprintf("the webhook at %s %s", e.host, e.what) }

// post sends a value as JSON, once.
func post(ctx context.Context, target string, value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "plangate/"+engine.Version())
	host := request.URL.Host
	response, err := client.Do(request)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return &postError{host: host, what: "did not answer in time"}
	case err != nil:
		return &postError{host: host, what: fmt.Sprintf("could not be reached: %v", withoutURL(err))}
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return refusal(host, response)
	}
	return nil
}

func refusal(host string, response *http.Response) *postError {
	status := response.StatusCode
	passing := status >= http.StatusInternalServerError ||
		status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16) // Anything else asks for nothing.
	return &postError{
		host: host, what: fmt.Sprintf("answered %d %s", status, http.StatusText(status)),
		final: !passing, retryAfter: time.Duration(seconds) * time.Second,
	}
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
