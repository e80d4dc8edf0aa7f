package daemon

import (
	"crypto/tls"
	"fmt"
	"net"
	"sync/atomic"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/engine"
)

func (d *daemon) listenHTTP() (net.Listener, error) {
	host, _, err := net.SplitHostPort(d.HTTP)
	if err != nil {
		return nil, engine.NewError(engine.InvalidArgument, "Write a host and a port, such as 127.0.0.1:8080.",
			"--http: "+err.Error())
	}
	var config *tls.Config
	if d.TLSCert != "" {
		config, err = d.tlsConfig()
		if err != nil {
			return nil, engine.NewError(engine.InvalidArgument,
				"Give --tls-cert and --tls-key a PEM certificate and its key.", err.Error())
		}
	} else if !door.IsLoopback(host) {
		return nil, engine.NewError(engine.InvalidArgument, "Add --tls-cert and --tls-key, or listen on 127.0.0.1.",
			fmt.Sprintf("TLS is required on %s, which is not a loopback address", d.HTTP))
	}
	listener, err := net.Listen("tcp", d.HTTP)
	if err != nil {
		return nil, engine.NewError(engine.InvalidArgument, "Choose a free port on an address of this machine.",
			err.Error())
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	return listener, nil
}

// tlsConfig reads the certificate for every handshake, so that a renewed one needs no restart.
// While a renewal has written only one of the two files, the last good pair serves.
func (d *daemon) tlsConfig() (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		certificate, err := tls.LoadX509KeyPair(d.TLSCert, d.TLSKey)
		if err == nil {
			current.Store(&certificate)
		}
		return err
	}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			if err := load(); err != nil {
				d.front.Logger.Warn("the certificate cannot be read; using the last good one", "error", err)
			}
			return current.Load(), nil
		},
	}, load()
}

func (d *daemon) serveHTTP(listener net.Listener) { d.front.RunHTTP(d.life, listener, d.routes()) }
