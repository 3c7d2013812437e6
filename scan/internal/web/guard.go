package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// BlockedError says that an address is not one that the scan may contact.
type BlockedError struct {
	Address string
	// Kind describes the address, as in "a loopback address".
	Kind string
}

// Elsewhere is the Kind of a BlockedError when a launched server directs the scanner to an
// address other than its own.
const Elsewhere = "not the launched server's own address"

func (e *BlockedError) Error() string { return fmt.Sprintf("%s is %s", e.Address, e.Kind) }

// ErrBlocked matches every BlockedError.
var ErrBlocked = errors.New("the address may not be contacted")

func (e *BlockedError) Unwrap() error { return ErrBlocked }

// Resolver looks up a host's addresses.
type Resolver func(ctx context.Context, host string) ([]netip.Addr, error)

// Dialer opens a TCP connection to host:port.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// partition returns the public addresses of host. If host also has an address that is not
// public, blocked describes the first of those.
func (n *network) partition(ctx context.Context, host string) (public []netip.Addr, blocked, err error) {
	addresses := make([]netip.Addr, 1)
	if addresses[0], err = netip.ParseAddr(host); err != nil {
		if addresses, err = n.o.Resolve(ctx, host); err != nil {
			return nil, nil, err
		}
	}
	if len(addresses) == 0 {
		return nil, nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	for _, address := range addresses {
		address = address.Unmap()
		if kind := restricted(address); kind == "" || n.o.AllowLoopback && address.IsLoopback() {
			public = append(public, address)
		} else if blocked == nil {
			blocked = &BlockedError{address.String(), kind}
		}
	}
	return public, blocked, nil
}

// dialPublic resolves a host name, checks the addresses, and dials those same addresses. A name
// therefore cannot pass the check and then resolve to a private address for the connection.
func (n *network) dialPublic(ctx context.Context, address string) (net.Conn, error) {
	const (
		maxAddresses = 4
		patience     = 5 * time.Second
	)
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	public, blocked, err := n.partition(ctx, host)
	if err != nil {
		return nil, err
	}
	if len(public) == 0 {
		return nil, blocked
	}
	// IPv4 addresses are tried first, because broken IPv6 routes are far more common.
	slices.SortStableFunc(public, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	last := public[len(public)-1]
	for _, ip := range public[:min(len(public), maxAddresses)-1] {
		attempt, cancel := context.WithTimeout(ctx, patience)
		conn, err := n.o.Dial(attempt, net.JoinHostPort(ip.String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return n.o.Dial(ctx, net.JoinHostPort(last.String(), port))
}

// restricted describes an address that is not on the public internet, and
// returns "" for one that is.
func restricted(address netip.Addr) string {
	address = address.Unmap().WithZone("")
	within := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return netip.MustParsePrefix(p).Contains(address) })
	}
	raw := address.As16()
	switch {
	case within("169.254.169.254/32", "100.100.100.200/32", "168.63.129.16/32", "fd00:ec2::254/128"):
		return "a cloud metadata address"
	case address.IsLoopback():
		return "a loopback address"
	case address.IsLinkLocalUnicast():
		return "a link-local address"
	case address.IsPrivate(), within("100.64.0.0/10", "fec0::/10"):
		return "a private address"
	case within("64:ff9b::/96"): // NAT64
		return restricted(netip.AddrFrom4([4]byte(raw[12:])))
	case within("2002::/16"): // 6to4
		return restricted(netip.AddrFrom4([4]byte(raw[2:6])))
	case !address.IsGlobalUnicast(), address.Is6() && !within("2000::/3"),
		within("0.0.0.0/8", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24",
			"203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "3fff::/20"):
		return "a reserved address"
	}
	return ""
}
