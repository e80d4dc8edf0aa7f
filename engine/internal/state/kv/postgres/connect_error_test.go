package postgres

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/engine/enginetest"
)

func withSSLMode(url, mode string) string {
	return strings.Replace(url, "sslmode=disable", "sslmode="+mode, 1)
}

func TestAnOutageBehindPgBouncerIsNamed(t *testing.T) {
	server := enginetest.Postgres(t)
	url := withSSLMode(server.PgBouncer(t), "prefer")
	connect(t, url) // A PgBouncer that has never reached its server keeps every client waiting.
	server.Stop(t)
	// The first client may be kept waiting too. Later ones are turned away.
	for deadline := time.Now().Add(time.Minute); ; {
		_, err := Open(t.Context(), url+"&connect_timeout=1&answer_timeout=1", false, newReporter())
		if err == nil || strings.Contains(strings.ToLower(err.Error()), "tls") || time.Now().After(deadline) {
			t.Fatalf("the outage gave %v", err)
		}
		t.Log(err)
		if strings.Contains(err.Error(), "cannot connect to the database behind it") {
			return
		}
	}
}

func TestTLSIsBlamedOnlyWhereItIsRequired(t *testing.T) {
	url := strings.Replace(enginetest.Postgres(t).URL, "postgres@", "nobody@", 1)
	for mode, cause := range map[string]string{
		"prefer":  `role "nobody" does not exist`,
		"allow":   `role "nobody" does not exist`,
		"require": "server refused TLS",
	} {
		_, err := Open(t.Context(), withSSLMode(url, mode), false, newReporter())
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Fatalf("sslmode=%s gave %v", mode, err)
		}
		if mode != "require" && strings.Contains(err.Error(), "TLS") {
			t.Errorf("sslmode=%s blames TLS: %v", mode, err)
		}
	}
}
