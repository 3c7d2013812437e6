package text

import (
	"net/netip"
	"strings"
)

// Loopback reports whether a URL's host is written as this machine. It does not
// resolve: a name that merely points at loopback was not the writer's choice.
func Loopback(host string) bool {
	address, _ := netip.ParseAddr(host) // The zero address is not loopback.
	return address.IsLoopback() || strings.EqualFold(host, "localhost")
}
