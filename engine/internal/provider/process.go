package provider

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/go-plugin"
	"github.com/hashicorp/go-plugin/runner"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/waits"
)

const (
	// exitGrace is how long a provider whose connection ended may take to exit before it is killed.
	exitGrace = 3 * time.Second
	// flowWindow is fixed, which spares every call the pings that gRPC sizes a window with.
	flowWindow = 16 << 20
)

var handshake = plugin.HandshakeConfig{
	MagicCookieKey:   "TF_PLUGIN_MAGIC_COOKIE",
	MagicCookieValue: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
}

// process is a running provider.
type process struct {
	source   string
	logger   *slog.Logger
	timeout  time.Duration
	waits    *waits.Reporter
	child    *child
	client   *plugin.Client
	grpc     *grpc.ClientConn
	protocol int
	// frozen is set when the process was killed because it answered nothing.
	frozen atomic.Bool
}

// startProcess runs a provider's binary, or the built-in provider when binary is empty.
func startProcess(ctx context.Context, options Options, source, binary string) (*process, error) {
	cmd, err := command(options, source, binary)
	if err != nil {
		return nil, startFailure(source, err, "")
	}
	log, err := openLog(options.Log, source)
	if err != nil {
		return nil, err
	}
	p := &process{
		source: source, logger: options.logger(), child: newChild(ctx, cmd, log),
		timeout: cmp.Or(options.Timeout, DefaultTimeout), waits: options.Waits,
	}
	p.client = plugin.NewClient(clientConfig(p.child))
	client, err := p.client.Client()
	if err == nil {
		err = p.connected(client)
	}
	if err != nil {
		p.client.Kill()
		p.child.removeSocket()
		log.close()
		if ctx.Err() != nil {
			return nil, fault.From(ctx.Err(), fault.Interrupted)
		}
		return nil, startFailure(source, err, p.child.output.crashText())
	}
	p.logger.Debug("provider started", "provider", source, "pid", cmd.Process.Pid, "protocol", p.protocol)
	return p, nil
}

func clientConfig(c *child) *plugin.ClientConfig {
	return &plugin.ClientConfig{
		HandshakeConfig:  handshake,
		VersionedPlugins: map[int]plugin.PluginSet{5: {}, 6: {}},
		AllowedProtocols: []plugin.Protocol{plugin.ProtocolGRPC},
		// Only the variables of go-plugin's own command are taken: its standard input is ours.
		RunnerFunc: func(_ hclog.Logger, template *exec.Cmd, socketDir string) (runner.Runner, error) {
			c.cmd.Env = append(c.cmd.Env, template.Env...)
			c.socketDir = socketDir
			return c, nil
		},
		SkipHostEnv:      true,
		UnixSocketConfig: &plugin.UnixSocketConfig{TempDir: socketParent()},
		// Windows providers listen on a TCP port. Elsewhere the socket is private, and gone once we connect.
		AutoMTLS:   runtime.GOOS == "windows",
		Logger:     hclog.NewNullLogger(),
		SyncStderr: c.stderr(),
		SyncStdout: c.log.stream(),
		GRPCDialOptions: []grpc.DialOption{
			grpc.WithIdleTimeout(0), grpc.WithDisableRetry(),
			grpc.WithStaticStreamWindowSize(flowWindow), grpc.WithStaticConnWindowSize(flowWindow),
		},
	}
}

func (p *process) connected(client plugin.ClientProtocol) error {
	over, ok := client.(*plugin.GRPCClient)
	if !ok {
		return errors.New("it does not speak gRPC")
	}
	p.grpc = over.Conn
	p.protocol = p.client.NegotiatedVersion()
	return p.child.connected()
}

func startFailure(source string, cause error, output string) error {
	reason, _, _ := strings.Cut(cause.Error(), "\n")
	if strings.HasPrefix(reason, "Unrecognized remote plugin message") {
		reason = "it did not answer as a Terraform provider does"
	}
	return failure(`Check that the binary is a Terraform provider for this platform, then run "plangate init".`,
		"provider %s did not start: %s%s", source, reason, output)
}

func (p *process) invoke(ctx context.Context, c call, request, response proto.Message) error {
	if !p.alive() {
		return unsentError{p.crash("before", c)}
	}
	path := c.method.path6
	if p.protocol == 5 {
		path = c.method.path5
	}
	bounded, cancel := p.bound(ctx, c)
	defer cancel()
	err := p.grpc.Invoke(bounded, path, request, response)
	switch code := status.Code(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return fault.From(ctx.Err(), fault.Interrupted)
	case bounded.Err() != nil:
		return p.timedOut(c)
	case code == codes.Unimplemented:
		const next = "Use a newer version of the provider."
		return unimplementedError{failure(next, "provider %s does not support %s", p.source, c)}
	case code == codes.Unavailable || code == codes.Canceled:
		p.child.awaitExit(exitGrace)
		return p.crash("during", c)
	default:
		return failure(nextReportBug, "provider %s failed %s: %s", p.source, c, status.Convert(err).Message())
	}
}

// crash describes a process that has exited.
func (p *process) crash(when string, c call) error {
	if p.frozen.Load() {
		return lostError{failure("Make the call again: the provider is started afresh.",
			"provider %s stopped answering %s %s, and was ended", p.source, when, c)}
	}
	return lostError{failure(
		"Make the call again: the provider is started afresh. If it crashes again, report this to its authors.",
		"provider %s crashed %s %s (%s)%s", p.source, when, c, p.child.cmd.ProcessState, p.child.output.crashText())}
}

func (p *process) alive() bool {
	select {
	case <-p.child.exited:
		return false
	default:
		return true
	}
}

func (p *process) close() {
	// go-plugin waits without limit for the answer to its request to shut down.
	deadline := time.AfterFunc(exitGrace, p.child.kill)
	defer deadline.Stop()
	p.client.Kill()
	p.child.log.close()
	p.logger.Debug("provider stopped", "provider", p.source, "pid", p.child.cmd.Process.Pid)
}
