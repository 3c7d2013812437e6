package standin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

type diary chan string

func (d diary) Resolved(host string)  { d <- "resolved " + host }
func (d diary) Connected(host string) { d <- "connected " + host }
func (d diary) Requested(r *http.Request, body []byte) {
	d <- r.Method + " " + r.Host + r.URL.Path + " " + string(body)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestEveryNameResolvesAndEveryRequestIsAnswered(t *testing.T) {
	const loopback = "127.0.0.1:0"
	sockets := sandbox.Interior{DNS: must(net.ListenPacket("udp", loopback)), HTTP: must(net.Listen("tcp", loopback)), HTTPS: must(net.Listen("tcp", loopback))}
	authority, events := must(NewAuthority()), make(diary, 10)
	defer Serve(sockets, authority, events)()

	query := []byte("\x00\x07\x01\x00\x00\x01\x00\x00\x00\x00\x00\x00\x03API\x07example\x00\x00\x01\x00\x01")
	conn := must(net.Dial("udp", sockets.DNS.LocalAddr().String()))
	defer conn.Close()
	must(conn.Write([]byte("junk")))
	must(conn.Write(query))
	reply := make([]byte, 512)
	if reply = reply[:must(conn.Read(reply))]; !net.IP(reply[len(reply)-4:]).IsLoopback() {
		t.Errorf("the reply is %q", reply)
	}

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority.PEM())
	client := &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots},
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("tcp", sockets.HTTPS.Addr().String())
		},
	}}
	response, err := client.Post("https://api.example/notes", "text/plain", strings.NewReader("hello"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	got := []string{response.Status + " " + string(must(io.ReadAll(response.Body))), <-events, <-events}
	if diff := cmp.Diff([]string{"200 OK {}", "resolved api.example", "POST api.example/notes hello"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAnAddressTellsItsName(t *testing.T) {
	var names nameTable
	for range len(names.names) + 300 {
		names.assign("earlier.example")
	}
	address := names.assign("latest.example")
	for ip, want := range map[[4]byte]string{address: "latest.example", {127, 0, 0, 1}: "", {127, 1, 255, 255}: ""} {
		if got := names.at(&net.TCPAddr{IP: ip[:]}); got != want {
			t.Errorf("%v is %q", ip, got)
		}
	}
}
