package web

import (
	"fmt"
	"net"
	"strconv"

	"github.com/plangate/plangate/engine"
)

// DefaultPort is tried first by plangate ui. A passkey belongs to an origin, so the port should stay the same.
const DefaultPort = 7477

// ListenLocally listens on loopback, and returns the origin of pages that are served there.
// With orAny, a free port stands in for one that is taken.
func ListenLocally(port int, orAny bool) (listener net.Listener, origin string, err error) {
	listener, err = net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if orAny && err != nil {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, "", engine.NewError(engine.InvalidArgument, "Choose another --port.", err.Error())
	}
	origin, err = ParseOrigin(fmt.Sprintf("http://localhost:%d", listener.Addr().(*net.TCPAddr).Port))
	return listener, origin, err
}
