package sandbox

import (
	"io"
	"net"
	"os"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// The folders of a sealed server, as it sees them.
const (
	HomeFolder = warden.Home
	// WorkFolder exists only if the Spec's Seal function creates it.
	WorkFolder = HomeFolder + "/work"
)

// Interior gives the scanner access to the inside of a sealed sandbox. Its sockets belong to
// the server's network, and each accepts whatever is sent to its port at any loopback address.
type Interior struct {
	Home *os.Root
	// UID and GID are the server's, and should own what is put in Home.
	UID, GID    int
	DNS         net.PacketConn
	HTTP, HTTPS net.Listener
}

// Close releases the interior. Home can be read until then, even if the server has exited.
func (in Interior) Close() {
	if in.Home != nil {
		_ = in.Home.Close()
	}
	for _, socket := range []io.Closer{in.DNS, in.HTTP, in.HTTPS} {
		if socket != nil {
			_ = socket.Close()
		}
	}
}
