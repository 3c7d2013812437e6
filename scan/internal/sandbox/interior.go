package sandbox

import (
	"io"
	"net"
	"os"
)

// The folders of a sealed server, as it sees them.
const (
	HomeFolder = "/throwaway/home"
	// WorkFolder is there only once Furnish has made it.
	WorkFolder = HomeFolder + "/work"
)

// Interior is the inside of a sealed sandbox. Its sockets belong to the server's
// network, and take whatever is sent to their port at any loopback address.
type Interior struct {
	Home *os.Root
	// UID and GID are the server's, and should own what is put in Home.
	UID, GID    int
	DNS         net.PacketConn
	HTTP, HTTPS net.Listener
}

// Close lets go of the interior. Home can be read until then, even if the server is gone.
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
