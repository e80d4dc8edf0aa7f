package web

import (
	"cmp"
	"net/http"
	"os"
	"strings"
)

const tokenPrefix = "TF_TOKEN_"

// tokenVariable names the variable that holds a host's token: TF_TOKEN_my__corp_example for my-corp.example.
func tokenVariable(host string) string {
	return tokenPrefix + strings.NewReplacer(".", "_", "-", "__").Replace(host)
}

// tokenFor returns the token of a host, or "". In the variable's name, dots and hyphens may also stand as they are.
func tokenFor(host string) string {
	var token string
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		spelt, isToken := strings.CutPrefix(name, tokenPrefix)
		if isToken && strings.EqualFold(strings.NewReplacer("__", "-", "_", ".").Replace(spelt), host) {
			token = cmp.Or(strings.TrimSpace(value), token)
		}
	}
	return token
}

// authorizer adds a registry's token to the requests for that host alone. It is a transport, so that each
// redirect is judged anew: a client would pass the header on to a subdomain or to another port.
type authorizer struct {
	next        http.RoundTripper
	host, token string
}

func (a authorizer) covers(request *http.Request) bool {
	to := request.URL
	return to.Scheme == "https" && strings.EqualFold(strings.TrimSuffix(to.Host, ":443"), a.host)
}

// RoundTrip implements http.RoundTripper.
func (a authorizer) RoundTrip(request *http.Request) (*http.Response, error) {
	if a.token != "" && a.covers(request) {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+a.token)
	}
	return a.next.RoundTrip(request)
}

// advice says what to do about a request that was refused as unauthorized, or "" if no token would help.
func (a authorizer) advice(request *http.Request) string {
	switch {
	case !a.covers(request):
		return ""
	case a.token == "":
		return "Set " + tokenVariable(a.host) + " to a token for that registry."
	default:
		return "Check the token in " + tokenVariable(a.host) + ", which was sent."
	}
}
