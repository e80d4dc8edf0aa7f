package cli

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/cmd/internal/server/door"
)

// httpEntry tells a client where a daemon is. The client needs no plangate of its own.
type httpEntry struct {
	Type    string            `json:"type,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

func (a *app) printHTTPConfig(cmd *cobra.Command, name, address string) error {
	if name == "" || a.connect != "" {
		return usageError(cmd, "--url goes with --print-config, and takes the place of --connect")
	}
	client, err := mcpClientNamed(cmd, name)
	if err != nil {
		return err
	}
	if client.member != "" && client.token == "" {
		return usageError(cmd, "the file of %s can only start a program; give --connect URL in place of --url", name)
	}
	endpoint, ok := mcpEndpoint(address)
	if !ok {
		return usageError(cmd, "--url takes the daemon's address, such as https://plangate.example:8443, "+
			"with no user or query; http is for loopback only")
	}
	fmt.Fprintf(a.stderr, "Add this to %s.\n", client.file)
	fmt.Fprintln(a.stderr, "The client needs PLANGATE_TOKEN in its environment: see plangate token create.")
	if client.member == "" {
		quoted, _ := json.Marshal(endpoint) // A string always encodes, and is then TOML too.
		return a.print(fmt.Sprintf("[mcp_servers.plangate]\nurl = %s\nbearer_token_env_var = %q\n",
			quoted, "PLANGATE_TOKEN"))
	}
	entry := httpEntry{URL: endpoint, Headers: map[string]string{"Authorization": "Bearer " + client.token}}
	if client.typed {
		entry.Type = "http"
	}
	return a.printJSON(map[string]map[string]httpEntry{client.member: {"plangate": entry}})
}

// mcpEndpoint returns where a daemon serves MCP, unless the address holds a secret or would expose the token.
func mcpEndpoint(address string) (string, bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", false
	}
	isSafe := parsed.Scheme == "https" || (parsed.Scheme == "http" && door.IsLoopback(parsed.Hostname()))
	parsed.Path = strings.TrimSuffix(strings.TrimRight(parsed.Path, "/"), "/mcp") + "/mcp"
	return parsed.String(), isSafe
}
