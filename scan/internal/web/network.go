package web

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"

	"golang.org/x/net/http/httpproxy"
)

// network is an http.RoundTripper that sends a request directly or through the user's proxy,
// and refuses private addresses unless they are allowed. It adds no credentials and follows no
// redirects.
type network struct {
	o               Options
	direct, proxied *http.Transport
	hangUp          context.CancelFunc
}

func newNetwork(o Options) *network {
	if o.Resolve == nil {
		o.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if o.Dial == nil {
		o.Dial = func(ctx context.Context, address string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", address)
		}
	}
	if o.Proxy == nil {
		o.Proxy = httpproxy.FromEnvironment().ProxyFunc()
	}
	open, hangUp := context.WithCancel(context.Background())
	n := &network{o: o, hangUp: hangUp}
	dial := n.dialPublic
	if o.AllowPrivate {
		dial = o.Dial
	}
	n.direct, n.proxied = newPool(open, dial), newPool(open, o.Dial)
	n.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return o.Proxy(r.URL) }
	return n
}

// newPool returns a transport whose connections are all closed when the context open ends. By
// default, net/http lets a dial or a TLS handshake continue after its request is cancelled.
func newPool(open context.Context, dial Dialer) *http.Transport {
	return &http.Transport{
		DialContext: func(_ context.Context, _, address string) (net.Conn, error) {
			conn, err := dial(open, address)
			if err == nil {
				context.AfterFunc(open, func() { _ = conn.Close() })
			}
			return conn, err
		},
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{MaxReceiveBufferPerStream: 256 << 10},
		MaxResponseHeaderBytes: 128 << 10,
	}
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	pool, err := n.route(request.Context(), request.URL)
	if err != nil {
		return nil, &NetError{err}
	}
	request = request.Clone(request.Context())
	if request.UserAgent() == "" {
		request.Header.Set("User-Agent", n.o.UserAgent)
	}
	response, err := pool.RoundTrip(request)
	if err != nil {
		return nil, &NetError{err}
	}
	return response, nil
}

// route chooses between the direct and the proxied transport. A proxy picks one of the
// target's addresses by itself, so with a proxy all of them must pass the guard.
func (n *network) route(ctx context.Context, target *url.URL) (*http.Transport, error) {
	proxy, err := n.o.Proxy(target)
	if err != nil || proxy == nil {
		return n.direct, err
	}
	if n.o.AllowPrivate {
		return n.proxied, nil
	}
	_, blocked, err := n.partition(ctx, target.Hostname())
	return n.proxied, cmp.Or(err, blocked)
}

// CloseIdleConnections lets http.Client.CloseIdleConnections reach both transports.
func (n *network) CloseIdleConnections() {
	n.direct.CloseIdleConnections()
	n.proxied.CloseIdleConnections()
}

// Client returns a client for addresses that a third party names, such as those
// in a server's metadata. Every request and redirect passes the guard. It sends
// no credentials, and ignores URL, Headers, Relay, Rate and Clock.
func Client(o Options) *http.Client {
	return &http.Client{Transport: newNetwork(o), CheckRedirect: func(next *http.Request, via []*http.Request) error {
		previous := via[len(via)-1].URL
		switch {
		case len(via) > maxRedirects:
			return &RedirectError{"the server redirected more than " + strconv.Itoa(maxRedirects) + " times"}
		case next.Method != http.MethodGet && !sameOrigin(previous, next.URL):
			// The request may be for an OAuth token, and its body then holds a secret that
			// another origin must not see.
			return &RedirectError{"the server redirected a " + next.Method + " to another origin"}
		}
		// The Referer header is removed, because the previous URL's query may hold a key.
		next.Header.Del("Referer")
		_, err := redirect(previous, next.URL.String())
		return err
	}}
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && Address(a) == Address(b) }
