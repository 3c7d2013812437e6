package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const public = "93.184.216.34"

// world is a make-believe network. Whatever address is dialled, the
// connection goes to the test's own server.
type world struct {
	server *httptest.Server

	mu      sync.Mutex
	dialled []string
}

func newWorld(t *testing.T, handler http.HandlerFunc) *world {
	w := &world{server: httptest.NewServer(handler)}
	t.Cleanup(w.server.Close)
	return w
}

func (w *world) dial(ctx context.Context, address string) (net.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dialled = append(w.dialled, address)
	return new(net.Dialer).DialContext(ctx, "tcp", w.server.Listener.Addr().String())
}

func resolve(_ context.Context, host string) (addresses []netip.Addr, _ error) {
	known := map[string]string{"a.test": public, "b.test": public, "inside.test": "10.0.0.5", "both.test": "10.0.0.5 " + public}
	for address := range strings.FieldsSeq(known[strings.ToLower(host)]) {
		addresses = append(addresses, netip.MustParseAddr(address))
	}
	return addresses, nil
}

// post returns the status and body of the reply.
func (w *world) post(t *testing.T, o Options) (string, error) {
	t.Helper()
	ctx, c := clock.Start(t.Context(), time.Minute)
	defer c.Stop()
	o.Clock, o.Resolve, o.Dial = c, resolve, w.dial
	if o.Proxy == nil {
		o.Proxy = func(*url.URL) (*url.URL, error) { return nil, nil }
	}
	transport, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	defer transport.Close()
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, transport.Endpoint(), strings.NewReader("ping"))
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}

func isBlocked(err error) bool {
	_, blocked := errors.AsType[*BlockedError](err)
	return blocked
}

// echo redirects if asked to, and otherwise tells what it received.
func echo(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery == "loop" {
		http.Redirect(w, r, "/?loop", http.StatusTemporaryRedirect)
		return
	}
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %s key=%s auth=%s", r.Method, body, r.Header.Get("X-Key"), r.Header.Get("Authorization"))
}

func TestLoopbackAloneLeadsToNoOtherPrivateAddress(t *testing.T) {
	w := newWorld(t, echo)
	if _, err := w.post(t, Options{URL: "http://127.0.0.1/?to=http://[::1]:81/", AllowLoopback: true}); err != nil {
		t.Error(err)
	}
	_, err := w.post(t, Options{URL: "http://127.0.0.1/?to=http://inside.test/", AllowLoopback: true})
	if want := []string{"127.0.0.1:80", "[::1]:81", "127.0.0.1:80"}; !isBlocked(err) || !slices.Equal(w.dialled, want) {
		t.Errorf("error %v, dialled %v", err, w.dialled)
	}
}

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	w := newWorld(t, echo)
	for host := range strings.FieldsSeq(`inside.test 127.0.0.1 127.8.8.8 0.0.0.0 0.1.2.3 10.1.1.1 172.16.0.1 192.168.1.1 100.64.0.1
		169.254.169.254 168.63.129.16 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 [::] [::1] [fe80::1%25eth0] [fc00::1] [fec0::1] [ff02::1]
		[::ffff:127.0.0.1] [::10.0.0.1] [::ffff:0:a00:1] [64:ff9b::a9fe:a9fe] [64:ff9b:1::1] [2002:7f00:1::] [2001::1] [fd00:ec2::254]`) {
		if _, err := w.post(t, Options{URL: "http://" + host}); !isBlocked(err) || len(w.dialled) > 0 {
			t.Fatalf("%s: error %v, dialled %v", host, err, w.dialled)
		}
	}
	for _, host := range []string{"both.test", "172.32.0.1", "[2606:4700::1]", "[64:ff9b::808:808]"} {
		if _, err := w.post(t, Options{URL: "http://" + host}); err != nil {
			t.Errorf("%s: %v", host, err)
		}
	}
	if w.dialled[0] != public+":80" {
		t.Errorf("dialled %v, not the address that was checked", w.dialled)
	}
	if _, err := w.post(t, Options{URL: "http://10.1.1.1", AllowPrivate: true}); err != nil {
		t.Error(err)
	}
}

func TestRedirects(t *testing.T) {
	w := newWorld(t, echo)
	follow := func(to string) (string, error) {
		return w.post(t, Options{URL: "http://u:p@a.test/?to=" + url.QueryEscape(to), Headers: map[string]string{"x-key": "k"}})
	}
	for to, want := range map[string]string{
		"http://A.test:80/moved": "200 POST ping key=k auth=Basic dTpw",
		"http://a.test:81/":      "200 POST ping key= auth=",
		"http://b.test/":         "200 POST ping key= auth=",
	} {
		if got, err := follow(to); got != want {
			t.Errorf("%s: got %q, %v", to, got, err)
		}
	}
	if _, err := follow("http://inside.test/"); !isBlocked(err) {
		t.Errorf("to a private address: %v", err)
	}
	for _, to := range []string{"file:///tmp/x", "/?loop"} {
		if _, err := follow(to); !errors.As(err, new(*RedirectError)) {
			t.Errorf("%s: %v", to, err)
		}
	}
}

func TestProxyIsExemptButItsTargetsAreNot(t *testing.T) {
	w := newWorld(t, echo)
	proxy := func(target *url.URL) (*url.URL, error) {
		if target.Hostname() == "10.0.0.9" {
			return nil, nil
		}
		return url.Parse("http://10.0.0.9:3128")
	}
	for _, target := range []string{"inside.test", "both.test", "10.0.0.9:3128"} {
		if _, err := w.post(t, Options{URL: "http://" + target, Proxy: proxy}); !isBlocked(err) {
			t.Errorf("%s: %v", target, err)
		}
	}
	if _, err := w.post(t, Options{URL: "http://a.test", Proxy: proxy}); err != nil || !slices.Equal(w.dialled, []string{"10.0.0.9:3128"}) {
		t.Errorf("error %v, dialled %v", err, w.dialled)
	}
}

func TestLaunchedServerCannotPointElsewhere(t *testing.T) {
	w := newWorld(t, echo)
	for to, blocked := range map[string]bool{"http://localhost:9000/": false, "http://127.0.0.1:9001/": true, "http://a.test:9000/": true} {
		if _, err := w.post(t, Options{URL: "http://127.0.0.1:9000/?to=" + to, Relay: w.dial}); isBlocked(err) != blocked {
			t.Errorf("%s: %v", to, err)
		}
	}
	if got := slices.Compact(w.dialled); !slices.Equal(got, []string{"127.0.0.1:9000"}) {
		t.Errorf("dialled %v", got)
	}
}

func TestRetryAfter(t *testing.T) {
	for wait, want := range map[string]int{"0.05": 1 + maxRetries, "3600": 1, time.Now().Add(time.Hour).UTC().Format(http.TimeFormat): 1} {
		requests := make(chan time.Time, 10)
		w := newWorld(t, func(w http.ResponseWriter, _ *http.Request) {
			requests <- time.Now()
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if got, err := w.post(t, Options{URL: "http://a.test"}); got != "429 " || len(requests) != want {
			t.Fatalf("%s: got %q, %v after %d requests", wait, got, err, len(requests))
		}
		if first := <-requests; want > 1 && (<-requests).Sub(first) < 50*time.Millisecond {
			t.Error("the retry came early")
		}
	}
}

func TestCookiesReturnToTheirOriginOnly(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.SetCookie(w, &http.Cookie{Name: "replica", Value: "set-by-" + r.Host})
			http.SetCookie(w, &http.Cookie{Name: "mine", Value: "theirs"})
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		fmt.Fprint(w, r.Header.Get("Cookie"))
	})
	for to, want := range map[string]string{
		"/next":                             "200 mine=1; replica=set-by-a.test",
		"http://a.test:81/":                 "200 ",
		"http://b.test/":                    "200 ",
		"http://a.test:81/?to=//a.test/end": "200 mine=1; replica=set-by-a.test",
	} {
		got, err := w.post(t, Options{URL: "http://a.test/?to=" + url.QueryEscape(to), Headers: map[string]string{"Cookie": "mine=1"}})
		if got != want {
			t.Errorf("%s: got %q, %v", to, got, err)
		}
	}
	if got, _ := w.post(t, Options{URL: "http://a.test/"}); got != "200 " {
		t.Errorf("a later capture sent %q", got)
	}
}

func TestClientGuardsEveryHop(t *testing.T) {
	w := newWorld(t, func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
			return
		}
		if r.Referer() != "" {
			t.Errorf("the Referer was %s", r.Referer())
		}
	})
	client := Client(Options{Resolve: resolve, Dial: w.dial, Proxy: func(*url.URL) (*url.URL, error) { return nil, nil }})
	defer client.CloseIdleConnections()
	send := func(method, address string) error {
		request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader("secret"))
		response, err := client.Do(request)
		if err == nil {
			response.Body.Close()
		}
		return err
	}
	if err := send(http.MethodGet, "http://a.test/?to=http://b.test/"); err != nil {
		t.Error(err)
	}
	for _, address := range []string{"http://inside.test/", "http://a.test/?to=http://inside.test/"} {
		if err := send(http.MethodGet, address); !isBlocked(err) {
			t.Errorf("%s: %v", address, err)
		}
	}
	if err := send(http.MethodPost, "http://a.test/?to=http://b.test/"); !errors.As(err, new(*RedirectError)) {
		t.Errorf("a body went to another origin: %v", err)
	}
}
