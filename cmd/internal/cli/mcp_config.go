package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/plangate/plangate/engine"
)

// mcpClient says where a client keeps its servers.
type mcpClient struct {
	file string
	// member holds the servers in a JSON file. It is empty for Codex, whose file is TOML.
	member string
	typed  bool
	// token is how a header in that file names the variable PLANGATE_TOKEN. It is empty if the file takes no header.
	token string
}

var mcpClients = map[string]mcpClient{
	"claude-code":    {".mcp.json in your project", "mcpServers", true, "${PLANGATE_TOKEN}"},
	"claude-desktop": {"claude_desktop_config.json (Settings, Developer, Edit Config)", "mcpServers", false, ""},
	"cursor":         {".cursor/mcp.json in your project", "mcpServers", false, "${env:PLANGATE_TOKEN}"},
	"vscode":         {".vscode/mcp.json in your project", "servers", true, "${env:PLANGATE_TOKEN}"},
	"codex":          {"~/.codex/config.toml", "", false, ""},
}

func mcpClientNames() []string { return slices.Sorted(maps.Keys(mcpClients)) }

// serverEntry tells a client how to start the server. A client starts it in a
// directory of its own choice and with almost no environment, so nothing is left to either.
type serverEntry struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
}

func mcpClientNamed(cmd *cobra.Command, name string) (mcpClient, error) {
	client, known := mcpClients[name]
	if !known {
		return client, usageError(cmd, "--print-config knows these clients: %s", strings.Join(mcpClientNames(), ", "))
	}
	return client, nil
}

func (a *app) printClientConfig(cmd *cobra.Command, name string) error {
	client, err := mcpClientNamed(cmd, name)
	if err != nil {
		return err
	}
	entry, secrets, err := a.serverEntry(cmd)
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stderr, "Add this to %s.\n", client.file)
	for _, variable := range secrets {
		fmt.Fprintf(a.stderr,
			"The server also needs %s in its environment, which is left out because it can hold a secret.\n", variable)
	}
	variables := a.providerVariables(cmd.Context())
	if client.member == "" {
		return a.print(entry.toml(slices.Concat(secrets, variables)))
	}
	if len(variables) > 0 {
		fmt.Fprintf(a.stderr, "A client may start the server without these variables, which providers read: %s.\n"+
			"Add those that yours need to \"env\"; their values are left out.\n", strings.Join(variables, ", "))
	}
	if client.typed {
		entry.Type = "stdio"
	}
	return a.printJSON(map[string]map[string]serverEntry{client.member: {"plangate": entry}})
}

// serverEntry repeats this command with absolute paths, and names the variables that it must not print.
func (a *app) serverEntry(cmd *cobra.Command) (entry serverEntry, secrets []string, err error) {
	absolute := func(path string) string {
		resolved, absErr := filepath.Abs(path)
		err = errors.Join(err, absErr)
		return resolved
	}
	entry.Env = map[string]string{}
	entry.Command, err = os.Executable()
	if err != nil {
		return entry, nil, err
	}
	daemon := a.daemonTarget()
	socket, local := strings.CutPrefix(daemon.Address, socketScheme)
	switch {
	case local:
		entry.Args = []string{"mcp", "--connect", socketScheme + absolute(socket)}
	case a.connect != "":
		entry.Args = []string{"mcp", "--connect", a.connect}
		secrets = []string{"PLANGATE_TOKEN"}
		if daemon.CAFile != "" {
			entry.Env["PLANGATE_CA_FILE"] = absolute(daemon.CAFile)
		}
	default:
		if info, statErr := os.Stat(a.dir); statErr != nil || !info.IsDir() {
			return entry, nil, usageError(cmd, "the root %s is not a directory", a.dir)
		}
		entry.Args = []string{"-C", absolute(a.dir), "mcp"}
		for _, name := range []string{"HOME", "STATE", "IDENTITY", "PLUGIN_DIR"} {
			if value := env(name); strings.Contains(value, "://") || engine.LooksLikeKey(value) {
				secrets = append(secrets, "PLANGATE_"+name)
			} else if value != "" {
				entry.Env["PLANGATE_"+name] = absolute(a.path(value))
			}
		}
		if cmd.Flags().Changed("notify") || env("NOTIFY") != "" {
			secrets = append(secrets, "PLANGATE_NOTIFY")
		}
	}
	for _, policy := range a.policies {
		entry.Args = append(entry.Args, "--policy", absolute(a.path(policy)))
	}
	for _, variable := range a.variables {
		if variable.File != "" {
			entry.Args = append(entry.Args, "--var-file", absolute(a.path(variable.File)))
		} else {
			entry.Args = append(entry.Args, "--var", variable.Name+"="+variable.Value)
		}
	}
	handled := []string{"chdir", "connect", "policy", "var", "var-file", "print-config", "json", "no-color", "notify"}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains(handled, flag.Name) {
			entry.Args = append(entry.Args, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return entry, secrets, err
}

// toml has Codex pass on the named variables. It relies on a JSON string, or a list of them, being TOML too.
func (e serverEntry) toml(passedOn []string) string {
	var text strings.Builder
	set := func(key string, value any) {
		encoded, _ := json.Marshal(value) // Strings always encode.
		fmt.Fprintf(&text, "%s = %s\n", key, encoded)
	}
	text.WriteString("[mcp_servers.plangate]\n")
	set("command", e.Command)
	set("args", e.Args)
	if len(passedOn) > 0 {
		set("env_vars", passedOn)
	}
	if len(e.Env) > 0 {
		text.WriteString("\n[mcp_servers.plangate.env]\n")
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		set(name, e.Env[name])
	}
	return text.String()
}
