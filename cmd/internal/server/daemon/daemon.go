package daemon

import (
	"io/fs"
	"net"
	"sync"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/mcp"
	"github.com/plangate/plangate/cmd/internal/server/rpc"
	"github.com/plangate/plangate/cmd/internal/server/web"
	"github.com/plangate/plangate/tools"
)

// Options says where a daemon listens and what it does by itself.
type Options struct {
	// Socket is the path of a Unix socket, and SocketMode says who may connect to it.
	Socket     string
	SocketMode fs.FileMode
	// HTTP is a host and port. Off loopback it needs the certificate and key files.
	HTTP            string
	TLSCert, TLSKey string
	// Origins lists the web origins whose pages may call.
	Origins []string
	// PublicURL, if set, is the origin at which approvers open the review pages.
	PublicURL string
	// DriftEvery, if not zero, is the time between drift sweeps. Webhook receives those that find drift.
	DriftEvery time.Duration
	Webhook    string
}

type daemon struct {
	Options
	life    door.Lifetime
	front   *door.Front
	rpc     *rpc.Server
	mcp     *mcp.Server
	site    *web.Site
	metrics *metrics
	health  health
	// work counts the goroutines that must end before the daemon does.
	work sync.WaitGroup
}

// Run serves until life is closing and the calls in progress are answered.
func Run(life door.Lifetime, front *door.Front, toolbox *tools.Toolbox, options Options) error {
	d := &daemon{
		Options: options,
		life:    life,
		front:   front,
		rpc:     rpc.NewServer(front, toolbox),
		mcp:     mcp.NewServer(front, toolbox.Call, toolbox.Language()),
		metrics: newMetrics(front),
	}
	front.Observe = d.metrics.observeCall
	defer life.Await(&d.work)
	defer life.Close()

	if d.PublicURL != "" {
		d.site = web.NewSite(life, front, d.PublicURL)
	}
	if d.HTTP != "" {
		if err := d.start(d.listenHTTP, d.serveHTTP); err != nil {
			return err
		}
	}
	if d.Socket != "" {
		if err := d.start(d.listenSocket, d.serveSocket); err != nil {
			return err
		}
	}
	if d.site != nil {
		d.work.Go(func() {
			d.site.Announce(func() { front.Logger.Info("serving the review pages", "url", d.PublicURL) })
		})
	}
	if d.DriftEvery > 0 {
		d.work.Go(d.sweepDrift)
	}
	<-life.Closing.Done()
	front.Logger.Info("stopping", "calls", front.Calls())
	return nil
}

// start listens on one transport, and serves it in the background.
func (d *daemon) start(listen func() (net.Listener, error), serve func(net.Listener)) error {
	listener, err := listen()
	if err != nil {
		return err
	}
	d.front.Logger.Info("listening", "network", listener.Addr().Network(), "address", listener.Addr().String())
	d.work.Go(func() { serve(listener) })
	return nil
}
