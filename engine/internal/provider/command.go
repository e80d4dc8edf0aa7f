package provider

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/provider/builtin"
)

const (
	// longestTempDir leaves room for go-plugin's names within the 104 bytes of a socket's path.
	longestTempDir = 60
	// smallBinary separates providers whose heap is a few megabytes from those of the large clouds.
	smallBinary = 100 << 20
)

// command returns how to run a provider's binary, or the built-in provider when binary is empty.
func command(options Options, source, binary string) (*exec.Cmd, error) {
	var args []string
	var err error
	if binary == "" {
		binary, err = os.Executable()
		args = builtin.Arguments(append([]string{options.Record, options.Replay}, options.Protected...))
		if source == addr.TerraformProvider {
			args = builtin.TerraformArguments()
		}
	} else {
		binary, err = filepath.Abs(binary)
	}
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(binary)
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{Path: binary, Args: append([]string{binary}, args...), Dir: options.Root}
	// Of two settings of a variable the later one holds.
	cmd.Env = slices.Concat(defaults(options, source, info.Size()), slices.DeleteFunc(cmd.Environ(), isWithheld))
	if parent := socketParent(); parent != os.TempDir() {
		cmd.Env = append(cmd.Env, "TMPDIR="+parent)
	}
	return cmd, nil
}

// defaults returns the variables that make a provider cheaper to call, for a user who has not set them.
func defaults(options Options, source string, binarySize int64) []string {
	var env []string
	if options.Log == "" {
		name := strings.ToUpper(strings.ReplaceAll(path.Base(source), "-", "_"))
		env = append(env, "TF_LOG_SDK=off", "TF_LOG_PROVIDER_"+name+"=off")
	}
	if binarySize < smallBinary {
		// With so small a heap, the default collects garbage every few calls.
		env = append(env, "GOGC=400")
	}
	return env
}

// isWithheld reports whether a variable is ours, and may hold the state's password or a token,
// or would change go-plugin's handshake.
func isWithheld(variable string) bool {
	name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
	return strings.HasPrefix(name, "PLANGATE_") || strings.HasPrefix(name, "PRAVO_") ||
		name == "PLUGIN_CLIENT_CERT" || name == "PLUGIN_MULTIPLEX_GRPC"
}

// socketParent returns a temporary directory in which a provider can open a socket.
func socketParent() string {
	dir := os.TempDir()
	if runtime.GOOS == "windows" {
		return dir
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() || len(dir) > longestTempDir || !filepath.IsAbs(dir) {
		return "/tmp"
	}
	return dir
}
