// Package standin imitates the internet for a sealed server. Every name resolves, and every
// HTTP or HTTPS request is answered with status 200 and the body "{}". The package never opens
// a connection of its own, so nothing is forwarded.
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

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

const (
	maxConnections = 64
	maxHeaderBytes = 64 << 10
	maxBodyBytes   = 256 << 10
	// idleTimeout closes a connection that stays silent or does not speak HTTP, so that
	// connections which one tool leaves open cannot block the next tool.
	idleTimeout = 2 * time.Second
)

// A Witness is told of each lookup, connection and request before the stand-in answers it. Its
// methods may be called concurrently.
type Witness interface {
	Resolved(host string)
	Connected(host string)
	// Requested is given up to maxBodyBytes of the request's body.
	Requested(r *http.Request, body []byte)
}

// Serve answers on the interior's sockets until stop is called, which closes them.
func Serve(s sandbox.Interior, authority *Authority, witness Witness) (stop func()) {
	names := new(nameTable)
	var serving sync.WaitGroup
	server := &http.Server{
		ReadTimeout: idleTimeout, WriteTimeout: 2 * idleTimeout, MaxHeaderBytes: maxHeaderBytes, ErrorLog: log.New(io.Discard, "", 0),
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if host := names.at(conn.LocalAddr()); host != "" {
				witness.Connected(host)
			}
			return ctx
		},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(io.LimitReader(r.Body, maxBodyBytes))
			witness.Requested(r, body)
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, "{}")
		}),
	}
	server.SetKeepAlivesEnabled(false)
	secure := tls.NewListener(netutil.LimitListener(s.HTTPS, maxConnections), &tls.Config{GetCertificate: authority.certify})
	serving.Go(func() { _ = server.Serve(netutil.LimitListener(s.HTTP, maxConnections)) })
	serving.Go(func() { _ = server.Serve(secure) })
	serving.Go(func() { names.serve(s.DNS, witness) })
	return func() {
		_ = server.Close()
		_ = s.DNS.Close()
		serving.Wait()
	}
}
