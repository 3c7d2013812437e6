package text

import (
	"net/netip"
	"strings"
)

// Loopback reports whether a host is "localhost" or a loopback address. It does not resolve
// names, because whoever controls a name's DNS could point it at loopback against the user's
// intent.
func Loopback(host string) bool {
	address, _ := netip.ParseAddr(host) // The zero address is not loopback.
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}
