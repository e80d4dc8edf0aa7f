package postgres

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// declinedTLS ends pgx's report of a server that offers no TLS. It has no type for that.
const declinedTLS = "tls error: server refused TLS connection"

// poolerCutOff holds what PgBouncer says when it has no server. It gives all its errors one code.
var poolerCutOff = []string{"server login has been failing", "pgbouncer cannot connect to server"}

// explainConnect reduces a failure to connect to its causes, on one line. Other errors stay as they are.
//
// By default pgx tries each server with TLS and then without, and reports both attempts.
// That a server offers no TLS is a cause only if the URL allowed no other attempt.
func explainConnect(err error) error {
	failed, ok := errors.AsType[*pgconn.ConnectError](err)
	if !ok {
		return err
	}
	joined, ok := failed.Unwrap().(interface{ Unwrap() []error }) // Only this level lists attempts.
	if !ok {
		return err
	}
	attempts := joined.Unwrap()
	var causes []string
	for _, attempt := range attempts {
		if !wasOnlyAnOfferOfTLS(attempt, attempts) {
			causes = append(causes, describeAttempt(attempt))
		}
	}
	causes = slices.Compact(causes)
	message := fmt.Sprintf("failed to connect as %s: %s", failed.Config.User, strings.Join(causes, "; "))
	return &connectError{message: message, cause: err}
}

// wasOnlyAnOfferOfTLS reports whether a server declined TLS, and another attempt on it failed for another reason.
func wasOnlyAnOfferOfTLS(attempt error, all []error) bool {
	server, declined := strings.CutSuffix(attempt.Error(), declinedTLS)
	return declined && slices.ContainsFunc(all, func(other error) bool {
		return strings.HasPrefix(other.Error(), server) && other.Error() != attempt.Error()
	})
}

func describeAttempt(attempt error) string {
	answer, answered := errors.AsType[*pgconn.PgError](attempt)
	says := func(words string) bool { return strings.Contains(answer.Message, words) }
	if answered && slices.ContainsFunc(poolerCutOff, says) {
		return "PgBouncer answers, but cannot connect to the database behind it: " + answer.Message
	}
	return attempt.Error()
}

// connectError is a failure to connect, in fewer words.
type connectError struct {
	message string
	cause   error
}

func (e *connectError) Error() string { return e.message }
func (e *connectError) Unwrap() error { return e.cause }
