package service

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	a2alog "github.com/a2aproject/a2a-go/v2/log"
	"golang.org/x/net/netutil"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// TokenVariable names the environment variable that holds the bearer token which A2A callers
// must send.
const TokenVariable = "MCPSURVEY_A2A_TOKEN"

const (
	maxConnections = 256
	// maxAtOnce is how many requests are handled at a time. Others wait for up to queueWait.
	maxAtOnce = 4
	queueWait = 20 * time.Second
	// transferWait is how long a caller has to send a request, and to take its answer.
	transferWait = 30 * time.Second
)

// Listen opens address for ServeA2A. Without a token it must be on loopback.
func Listen(address, token string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; give a host and port, such as 127.0.0.1:8080", err)
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("other machines could reach %s, so callers need a bearer token; set %s, or listen on 127.0.0.1", address, TokenVariable)
	}
	return net.ListenTCP("tcp", resolved)
}

// ServeA2A answers as an A2A agent until ctx ends, and closes listener.
func (s *Service) ServeA2A(ctx context.Context, listener net.Listener, token string) error {
	defer listener.Close()
	handler, err := s.a2aHandler(token)
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: transferWait, IdleTimeout: transferWait, MaxHeaderBytes: 32 << 10,
		// The SDK's log is discarded, because it would repeat untrusted text from callers.
		BaseContext: func(net.Listener) context.Context { return a2alog.AttachLogger(ctx, slog.New(slog.DiscardHandler)) },
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Service) a2aHandler(token string) (http.Handler, error) {
	agent, err := s.newAgent()
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.HandleFunc(a2asrv.WellKnownAgentCardPath, func(w http.ResponseWriter, r *http.Request) {
		// The card's URL is built from the request, because the server does not know by which
		// name or through which proxy callers reach it.
		own := url.URL{Scheme: "http", Host: r.Host, Path: "/"}
		if r.Header.Get("X-Forwarded-Proto") == "https" {
			own.Scheme = "https"
		}
		a2asrv.NewStaticAgentCardHandler(s.card(own.String(), token != "")).ServeHTTP(w, r)
	})
	mux.Handle("POST /{$}", authorized(token, queued(queueWait, checked(a2asrv.NewJSONRPCHandler(agent)))))
	return mux, nil
}

// authorized requires the bearer token, if one is set. Without a token it refuses requests
// from web pages, which could otherwise reach a loopback address directly or through DNS
// rebinding.
func authorized(token string, next http.Handler) http.Handler {
	wanted, browsers := sha256.Sum256([]byte(token)), http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given := sha256.Sum256([]byte(credential))
		switch {
		case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(given[:], wanted[:]) != 1):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "send the operator's bearer token", http.StatusUnauthorized)
		case token == "" && (!text.Loopback((&url.URL{Host: r.Host}).Hostname()) || browsers.Check(r) != nil):
			http.Error(w, "without a token, only programs that call a loopback address are served", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func queued(wait time.Duration, next http.Handler) http.Handler {
	slots := make(chan struct{}, maxAtOnce)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			next.ServeHTTP(deadlineWriter{w}, r)
		case <-time.After(wait):
			w.Header().Set("Retry-After", "5")
			http.Error(w, "too many requests are under way", http.StatusServiceUnavailable)
		case <-r.Context().Done():
		}
	})
}

// deadlineWriter sets a deadline on each write, so that a caller that never reads its answer
// cannot hold a slot for ever.
type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Write(data []byte) (int, error) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(transferWait)) // It fails only on a closed connection.
	return w.ResponseWriter.Write(data)
}

// Flush is needed because the SDK uses it when it tells a caller that streaming is not
// supported.
func (w deadlineWriter) Flush() { _ = http.NewResponseController(w.ResponseWriter).Flush() }

// checked refuses a request that is too large, or of another version of A2A.
func checked(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, "the request is larger than "+text.FormatSize(maxRequestBytes), http.StatusRequestEntityTooLarge)
			return
		} else if err != nil {
			http.Error(w, "the request did not arrive whole", http.StatusBadRequest)
			return
		}
		if version := cmp.Or(r.Header.Get(a2a.SvcParamVersion), r.URL.Query().Get(a2a.SvcParamVersion)); !strings.HasPrefix(version+".", string(a2a.Version)+".") {
			refuseVersion(w, body)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		next.ServeHTTP(w, r)
	})
}

// refuseVersion tells the caller which A2A version to use. A request without a version is
// refused too, because the specification takes it to be of version 0.3.
func refuseVersion(w http.ResponseWriter, body []byte) {
	const versionNotSupported = -32009
	request := struct{ ID json.RawMessage }{json.RawMessage("null")}
	_ = json.Unmarshal(body, &request) // An id that cannot be read stays null.
	w.Header().Set("Content-Type", jsonType)
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":"send the header %s: %s"}}`, request.ID, versionNotSupported, a2a.SvcParamVersion, a2a.Version)
}
