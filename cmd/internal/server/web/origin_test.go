package web

import (
	"strings"
	"testing"
)

func TestAnOriginIsSpeltAsABrowserSpellsIt(t *testing.T) {
	for given, want := range map[string]string{
		"https://gate.example.com":      "https://gate.example.com",
		"HTTPS://Gate.Example.com:443/": "https://gate.example.com",
		"https://bücher.example:8443":   "https://xn--bcher-kva.example:8443",
		"http://localhost:80":           "http://localhost",
		"http://gate.localhost:8080":    "http://gate.localhost:8080",
	} {
		if got, err := ParseOrigin(given); got != want || err != nil {
			t.Errorf("ParseOrigin(%q) = %q, %v; want %q", given, got, err, want)
		}
	}
	for given, want := range map[string]string{
		"gate.example.com":              "not an https:// URL",
		"https://example.com/plangate":  "beneath a path",
		"https://user@gate.example.com": "only a host and a port",
		"http://127.0.0.1:8080":         "IP address",
		"https://[::1]":                 "IP address",
		"http://gate.example.com":       "must be https://",
	} {
		if _, err := ParseOrigin(given); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseOrigin(%q) = %v; want an error with %q", given, err, want)
		}
	}
}
