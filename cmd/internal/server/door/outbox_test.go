package door

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/plangate/plangate/engine"
)

// These tests run on synctest's clock, which moves only when every goroutine waits.

// slowClient reads a message only when the test takes it from read.
type slowClient struct {
	*Outbox
	read chan string
	gone chan struct{}
}

func newSlowClient(t *testing.T, maxCalls int) slowClient {
	logger := slog.New(slog.DiscardHandler)
	front := &Front{MaxCalls: maxCalls, Logger: logger, Waits: engine.NewWaits(logger)}
	c := slowClient{read: make(chan string), gone: make(chan struct{})}
	actor := func() string { return "ci/bot" }
	c.Outbox = front.NewOutbox(NewLifetime(t.Context()), actor, func(m []byte, _ bool) error {
		select {
		case c.read <- string(m):
			return nil
		case <-c.gone:
			return errors.New("the client has gone")
		}
	})
	return c
}

func (c slowClient) mayCall(actor string) bool {
	nothing := func(context.Context, engine.Caller, string, json.RawMessage) (json.RawMessage, error) {
		return nil, nil
	}
	_, failure := c.front.Call(context.Background(), nothing, engine.Caller{Actor: actor}, "locks", nil)
	return failure == nil
}

func TestProgressIsDroppedOnlyForAClientThatIsBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowClient(t, 1)
		const sent, size = 5000, 1 << 10
		for range sent {
			c.Progress(strings.Repeat("x", size))
		}
		c.Answer("done", 1)
		received := 0
		for <-c.read != `"done"` {
			received++
		}
		if received < progressBacklog/size-10 || received > progressBacklog/size+1 {
			t.Errorf("%d of %d notifications arrived", received, sent)
		}
		c.Progress("caught up")
		<-c.read
	})
}

func TestUnreadAnswersCountAgainstTheirActor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowClient(t, 3)
		c.Answer("one", 1)
		c.Answer([]string{"two", "three"}, 2)
		time.Sleep(time.Second)
		if c.mayCall("ci/other") || !c.mayCall("alice") {
			t.Error("three unread answers did not fill the limit of their account alone")
		}
		<-c.read
		synctest.Wait()
		if !c.mayCall("ci/bot") {
			t.Error("an answer that was read still counts")
		}

		c.Answer("four", 1)
		time.Sleep(2 * WriteTimeout)
		close(c.gone)
		<-c.life.Aborted.Done()
		if calls, reports := c.front.Calls(), c.front.Waits.Count(engine.WaitOnClient); calls != 0 || reports != 1 {
			t.Errorf("a client that has gone has %d calls, and was reported %d times", calls, reports)
		}
	})
}

func TestNoRequestIsReadFromAClientThatIsFarBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newSlowClient(t, 1)
		c.Answer("first", 1)
		c.Answer(strings.Repeat("x", readingBacklog), 1)
		time.AfterFunc(time.Second, func() { <-c.read })
		started := time.Now()
		c.AwaitRoom()
		if waited := time.Since(started); waited != time.Second {
			t.Errorf("there was room after %s", waited)
		}
		<-c.read
	})
}

func TestALongAnswerIsKeptAlive(t *testing.T) {
	const alive = ": keep-alive\n\n"
	for name, c := range map[string]struct {
		mayOpen, progress bool
		takes             time.Duration
		contentType, body string
	}{
		"quick":         {true, false, time.Second, JSONType, "{}\n"},
		"silent":        {true, false, 40 * time.Second, StreamType, alive + alive + "data: {}\n\n\n"},
		"must be plain": {false, false, 40 * time.Second, JSONType, "{}\n"},
		"a stream":      {false, true, 20 * time.Second, StreamType, "data: 1\n\n" + alive + "data: {}\n\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			response := httptest.NewRecorder()
			live := KeepAlive(response, KeepAliveEvery, c.mayOpen)
			out := HTTPSender{To: live}
			if c.progress {
				_ = out.Send([]byte("1"), true)
			}
			time.Sleep(c.takes)
			_ = out.Send([]byte("{}"), false)
			live.Close()

			result := response.Result()
			defer result.Body.Close()
			body, _ := io.ReadAll(result.Body)
			unbuffered := result.Header.Get("X-Accel-Buffering") == "no"
			if result.Header.Get("Content-Type") != c.contentType || string(body) != c.body ||
				unbuffered != (c.contentType == StreamType) {
				t.Errorf("%s: got %q under %v", name, body, result.Header)
			}
		})
	}
}

func TestAPanicIsLoggedWithoutItsValue(t *testing.T) {
	var log strings.Builder
	front := &Front{Logger: slog.New(slog.NewTextHandler(&log, nil))}
	func() {
		defer front.Survive("a sweep")
		panic("hunter2")
	}()
	if !strings.Contains(log.String(), "outbox_test.go") || strings.Contains(log.String(), "hunter2") {
		t.Errorf("the log is: %s", &log)
	}
}
