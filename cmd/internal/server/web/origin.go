package web

import (
	"fmt"
	"net"
	"net/url"
	"strings"

	"golang.org/x/net/idna"

	"github.com/plangate/plangate/engine"
)

// ParseOrigin checks the address of the pages, and spells it as a browser does, since passkeys sign that spelling:
// "HTTPS://Gate.example.com:443/" is "https://gate.example.com".
func ParseOrigin(text string) (string, error) {
	refuse := func(problem string) error {
		return engine.NewError(engine.InvalidArgument,
			"Give the address that approvers open, such as https://plangate.example.com or http://localhost:8080.",
			fmt.Sprintf("--public-url %s", problem))
	}
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http") {
		return "", refuse("is not an https:// URL")
	}
	if strings.Trim(parsed.Path, "/") != "" || parsed.RawQuery != "" || parsed.Fragment != "" || parsed.User != nil {
		return "", refuse("may have only a host and a port: the pages cannot be served beneath a path")
	}
	host, err := idna.Lookup.ToASCII(parsed.Hostname())
	if err != nil || net.ParseIP(host) != nil {
		return "", refuse("needs a host's name: browsers make no passkeys for an IP address")
	}
	if parsed.Scheme == "http" && host != "localhost" && !strings.HasSuffix(host, ".localhost") {
		return "", refuse("must be https://, except on localhost: browsers make no passkeys otherwise")
	}
	defaultPort := map[string]string{"http": "80", "https": "443"}[parsed.Scheme]
	if port := parsed.Port(); port != "" && port != defaultPort {
		host += ":" + port
	}
	return parsed.Scheme + "://" + host, nil
}
