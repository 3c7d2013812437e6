// Package standin plays the internet to a sealed server: every name resolves, and
// every HTTP or HTTPS request is answered with "200 {}". It only ever accepts and
// answers. It has no way to connect, so it forwards nothing.
package standin

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/netutil"
)

const (
	mostConnections = 64
	mostHeaderBytes = 64 << 10
	mostBodyBytes   = 256 << 10
	// idleTimeout ends a connection that is silent or speaks another protocol, so
	// that one tool's leaked connections cannot starve the next.
	idleTimeout = 2 * time.Second
)

// Sockets are where the stand-in listens. The listeners must take every loopback address.
type Sockets struct {
	DNS         net.PacketConn
	HTTP, HTTPS net.Listener
}

// A Witness is told of each event before it is answered. Calls may overlap.
type Witness interface {
	Resolved(host string)
	Connected(host string)
	// Requested gets the start of the body.
	Requested(r *http.Request, body []byte)
}

// Serve answers on the sockets until stop is called, which closes them.
func Serve(s Sockets, authority *Authority, witness Witness) (stop func()) {
	names := new(nameTable)
	var serving sync.WaitGroup
	server := &http.Server{
		ReadTimeout: idleTimeout, WriteTimeout: 2 * idleTimeout, MaxHeaderBytes: mostHeaderBytes, ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if host := names.at(conn.LocalAddr()); host != "" {
				witness.Connected(host)
			}
			return ctx
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(io.LimitReader(r.Body, mostBodyBytes))
			witness.Requested(r, body)
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, "{}")
		}),
	}
	server.SetKeepAlivesEnabled(false)
	secure := tls.NewListener(netutil.LimitListener(s.HTTPS, mostConnections), &tls.Config{GetCertificate: authority.certify})
	serving.Go(func() { _ = server.Serve(netutil.LimitListener(s.HTTP, mostConnections)) })
	serving.Go(func() { _ = server.Serve(secure) })
	serving.Go(func() { names.serve(s.DNS, witness) })
	return func() {
		_ = server.Close()
		_ = s.DNS.Close()
		serving.Wait()
	}
}
