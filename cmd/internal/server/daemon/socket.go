package daemon

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"strconv"
	"syscall"
	"time"

	"github.com/plangate/plangate/cmd/internal/server/door"
	"github.com/plangate/plangate/cmd/internal/server/rpc"
	"github.com/plangate/plangate/engine"
)

// maxSocketPath is the longest path that every supported system can bind.
const maxSocketPath = 103

func (d *daemon) listenSocket() (net.Listener, error) {
	if !knowsPeers {
		return nil, engine.NewError(engine.InvalidArgument, "Use --http with tokens.",
			"this system does not tell a socket's server who its client is")
	}
	if len(d.Socket) > maxSocketPath {
		return nil, engine.NewError(engine.InvalidArgument, "Choose a shorter path.",
			fmt.Sprintf("the socket's path %s is longer than %d bytes", d.Socket, maxSocketPath))
	}
	removeDeadSocket(d.Socket)
	listener, err := net.Listen("unix", d.Socket)
	if err == nil {
		err = os.Chmod(d.Socket, d.SocketMode)
		if err != nil {
			_ = listener.Close()
		}
	}
	if err != nil {
		return nil, engine.NewError(engine.InvalidArgument,
			"Stop the daemon that uses the path, or choose a free one in a directory that exists.", err.Error())
	}
	return listener, nil
}

// removeDeadSocket removes what a killed daemon left, and never a live socket or any other file.
func removeDeadSocket(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path) // Listening reports a socket that stays.
	}
}

func (d *daemon) serveSocket(listener net.Listener) {
	const pause = 100 * time.Millisecond
	defer listener.Close()
	context.AfterFunc(d.life.Closing, func() { _ = listener.Close() })
	for {
		conn, err := listener.Accept()
		switch {
		case err == nil:
			d.work.Go(func() { d.serveConnection(conn.(*net.UnixConn)) })
		case errors.Is(err, net.ErrClosed):
			return
		default: // Most often no file descriptor is free, which passes.
			d.front.Logger.Warn("accepting a connection failed", "error", err)
			time.Sleep(pause)
		}
	}
}

func (d *daemon) serveConnection(conn *net.UnixConn) {
	defer d.front.Survive("a connection")
	defer conn.Close()
	actor, err := peerUser(conn)
	if err != nil {
		d.front.Logger.Warn("a client's user is unknown", "error", err)
		return
	}
	life := d.life.Connection()
	defer life.Abort()
	out := timedWriter{conn}
	err = d.rpc.ServeStream(life, conn, out, rpc.Peer{Actor: actor, Nameable: true}, func() {
		// An empty write fails only if the client has gone. One that merely stopped sending gets its answers.
		if _, err := out.Write(nil); err != nil {
			life.Abort()
		}
	})
	if err != nil {
		d.front.Logger.Debug("a connection broke", "actor", actor, "error", err)
	}
}

type timedWriter struct{ conn net.Conn }

func (w timedWriter) Write(p []byte) (int, error) {
	if err := w.conn.SetWriteDeadline(time.Now().Add(door.WriteTimeout)); err != nil {
		return 0, err
	}
	return w.conn.Write(p)
}

// peerUser asks the kernel which user is at the other end.
func peerUser(conn *net.UnixConn) (string, error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return "", err
	}
	var uid uint32
	var uidErr error
	controlErr := raw.Control(func(fd uintptr) { uid, uidErr = peerUID(int(fd)) })
	if err := errors.Join(controlErr, uidErr); err != nil {
		return "", err
	}
	id := strconv.FormatUint(uint64(uid), 10)
	if known, err := user.LookupId(id); err == nil {
		return known.Username, nil
	}
	return "uid-" + id, nil
}
