package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/plangate/plangate/engine"
)

// DefaultTimeout bounds a Post whose context has no deadline.
const DefaultTimeout = 10 * time.Second

// client follows no redirect: the report goes where the operator said, or nowhere.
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

// Post sends the report as JSON, once. Any answer with a status of 300 or more is an error.
func Post(ctx context.Context, target string, report *engine.DriftReport) error {
	if err := Check(target); err != nil {
		return err
	}
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, DefaultTimeout)
		defer cancel()
	}
	body, err := json.Marshal(report)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "plangate/"+engine.Version())
	response, err := client.Do(request)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return failure(request, "did not answer in time")
	case err != nil:
		return failure(request, fmt.Sprintf("could not be reached: %v", withoutURL(err)))
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return failure(request,
			fmt.Sprintf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	}
	return nil
}

func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}

func failure(request *http.Request, what string) error {
	return engine.NewError(engine.ProviderError, "Check the webhook, then run drift again. The drift marks are kept.",
		fmt.Sprintf("the webhook at %s %s", request.URL.Host, what))
}
