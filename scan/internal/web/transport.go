// Package web makes the HTTP requests for one capture. It refuses private addresses, sends
// credentials and cookies to one origin only, follows redirects, and retries when a server is
// busy.
package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/time/rate"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const (
	maxRedirects = 5
	maxRetries   = 3
	firstBackoff = 250 * time.Millisecond
)

// Options describe one server.
type Options struct {
	URL     string
	Headers map[string]string
	// Bearer is an OAuth access token.
	Bearer       string
	UserAgent    string
	AllowPrivate bool
	// AllowLoopback allows loopback addresses, but no other private address.
	AllowLoopback bool
	// Relay, if set, dials a launched server inside its sandbox. No other address can then be
	// reached.
	Relay Dialer
	// Rate, if set, limits the rate of requests. Clock is paused while a request waits.
	Rate  *rate.Limiter
	Clock *clock.Clock
	// OnCookie is called with each cookie that the server sets, so that its value can be
	// masked.
	OnCookie func(name, value string)

	// These default to the system's resolver, dialer and proxy variables.
	Resolve Resolver
	Dial    Dialer
	Proxy   func(*url.URL) (*url.URL, error)
}

// NetError is a failure to reach a server or to hear back from it.
type NetError struct{ Err error }

func (e *NetError) Error() string { return e.Err.Error() }
func (e *NetError) Unwrap() error { return e.Err }

// RedirectError is a redirect that was not followed.
type RedirectError struct{ Reason string }

func (e *RedirectError) Error() string { return e.Reason }

// Transport is an http.RoundTripper for one server. It shares no connections with other
// Transports, because they may allow addresses that this one must refuse.
type Transport struct {
	o           Options
	endpoint    *url.URL
	credentials http.Header
	network     *network
	jar         *cookiejar.Jar

	mu      sync.Mutex
	quirks  []string
	cookies map[string]bool
}

// New returns an error if the URL or a header is invalid. The error never quotes a value,
// which may be a secret.
func New(o Options) (*Transport, error) {
	endpoint, err := url.Parse(o.URL)
	if err != nil || !isWeb(endpoint) {
		return nil, errors.New("the url is not a valid http or https address")
	}
	t := &Transport{o: o, endpoint: endpoint, credentials: http.Header{}, cookies: map[string]bool{}}
	if user := endpoint.User; user != nil {
		password, _ := user.Password()
		t.credentials.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
		endpoint.User = nil
	}
	if o.Bearer != "" {
		t.credentials.Set("Authorization", "Bearer "+o.Bearer)
	}
	for name, value := range o.Headers {
		if value = strings.TrimSpace(value); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("the header " + strconv.Quote(name) + " holds a character that HTTP does not allow")
		}
		t.credentials.Set(name, value)
	}
	if o.Relay != nil {
		o.Dial, o.AllowPrivate = t.dialRelay, true
		o.Proxy = func(*url.URL) (*url.URL, error) { return nil, nil }
	}
	t.network = newNetwork(o)
	// The jar only holds cookies from one origin, so it needs no list of public suffixes.
	t.jar, err = cookiejar.New(nil)
	return t, err
}

// Endpoint is the server's URL without the user and password.
func (t *Transport) Endpoint() string { return t.endpoint.String() }

// Quirks returns the oddities met so far.
func (t *Transport) Quirks() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.quirks)
}

func (t *Transport) note(quirk string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.quirks, quirk) {
		t.quirks = append(t.quirks, quirk)
	}
}

// Close ends every connection.
func (t *Transport) Close() {
	t.network.CloseIdleConnections()
	t.network.hangUp()
}

// RoundTrip implements http.RoundTripper. Unlike http.Client, it keeps the method and the body
// on every redirect, because an MCP message cannot be sent as a GET.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	target := request.URL
	for redirects, retries := 0, 0; ; {
		response, err := t.send(request, target)
		if err != nil {
			return nil, err
		}
		switch response.StatusCode {
		case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
			_ = response.Body.Close()
			if redirects++; redirects > maxRedirects {
				return nil, &RedirectError{"the server redirected more than " + strconv.Itoa(maxRedirects) + " times"}
			}
			if target, err = redirect(target, response.Header.Get("Location")); err != nil {
				return nil, err
			}
			t.note("redirected")
		case http.StatusTooManyRequests, http.StatusServiceUnavailable:
			wait := cmp.Or(text.RetryAfter(response.Header.Get("Retry-After"), time.Now()), firstBackoff<<retries)
			if retries++; retries > maxRetries || wait >= t.o.Clock.Left() {
				return response, nil
			}
			_ = response.Body.Close()
			t.note("http-retry")
			if err := clock.Sleep(request.Context(), wait); err != nil {
				return nil, err
			}
		default:
			return response, nil
		}
	}
}

func redirect(from *url.URL, location string) (*url.URL, error) {
	to, err := from.Parse(location)
	switch {
	case location == "" || err != nil || !isWeb(to):
		return nil, &RedirectError{"the server redirected to something that is not an http or https address"}
	case from.Scheme == "https" && to.Scheme == "http":
		return nil, &RedirectError{"the server redirected from https to plain http"}
	}
	return to, nil
}

func (t *Transport) send(original *http.Request, target *url.URL) (*http.Response, error) {
	ctx := original.Context()
	if !isWeb(target) {
		return nil, &RedirectError{"the server named an endpoint that is not an http or https address"}
	}
	request := original.Clone(ctx)
	request.URL, request.Host = target, ""
	if original.GetBody != nil {
		var err error
		if request.Body, err = original.GetBody(); err != nil {
			return nil, err
		}
	}
	ownOrigin := sameOrigin(target, t.endpoint)
	if ownOrigin {
		for name, values := range t.credentials {
			request.Header[name] = values
		}
		request.Host = t.credentials.Get("Host")
		t.addCookies(request)
	}
	if t.o.Rate != nil {
		resume := t.o.Clock.Pause()
		err := t.o.Rate.Wait(ctx)
		resume()
		if err != nil {
			// The limiter fails at once if the wait would pass the deadline, so the context
			// may not have ended yet.
			return nil, cmp.Or(ctx.Err(), context.DeadlineExceeded)
		}
	}
	response, err := t.network.RoundTrip(request)
	if err == nil && ownOrigin {
		t.keepCookies(target, response)
	}
	return response, err
}

// dialRelay connects only to the launched server's own port. Otherwise a sandboxed server
// could redirect the scanner to an address that the server itself cannot reach. Any loopback
// name is accepted for the host.
func (t *Transport) dialRelay(ctx context.Context, address string) (net.Conn, error) {
	own := Address(t.endpoint)
	_, ownPort, _ := net.SplitHostPort(own)
	host, port, _ := net.SplitHostPort(address)
	ip, _ := netip.ParseAddr(host)
	if !strings.EqualFold(address, own) && (port != ownPort || host != "localhost" && !ip.IsLoopback() && !ip.IsUnspecified()) {
		return nil, &BlockedError{address, Elsewhere}
	}
	return t.o.Relay(ctx, own)
}

// Address returns a URL's host:port in lower case, with the default port spelt out.
func Address(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}
