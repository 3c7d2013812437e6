package fakeserver

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Handler serves the old SSE transport at /sse, and streamable HTTP at every other path.
func Handler(c Config) http.Handler { return &handler{server: newServer(c)} }

type handler struct {
	*server
	requests atomic.Int64
	streams  sync.Map // session to chan string
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The server notices that the client has gone only once the body is read.
	body, _ := io.ReadAll(r.Body)
	count := h.requests.Add(1)
	select {
	case <-time.After(h.Delay):
	case <-r.Context().Done():
		return
	}
	switch {
	case h.refuse(w, count):
	case h.Mode == "moved" && r.URL.Path != "/new":
		http.Redirect(w, r, "/new", http.StatusTemporaryRedirect)
	case r.URL.Path == "/sse" && r.Method == http.MethodGet:
		h.stream(w, r, strconv.FormatInt(count, 10))
	case r.Method == http.MethodDelete:
		w.WriteHeader(http.StatusNoContent)
	case r.URL.Path == "/sse" || r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case r.URL.Path == "/messages":
		if stream, ok := h.streams.Load(r.URL.Query().Get("session")); ok {
			for _, message := range h.messages(h.parse(body)) {
				stream.(chan string) <- message
			}
		}
		w.WriteHeader(http.StatusAccepted)
	default:
		h.post(w, r, h.parse(body))
	}
}

func (h *handler) refuse(w http.ResponseWriter, count int64) bool {
	switch {
	case h.Mode == "html":
		fmt.Fprint(w, "<!DOCTYPE html>\n<html><body>Welcome</body></html>")
	case h.Mode == "unauthorized":
		w.Header().Set("WWW-Authenticate", `Bearer realm="fake" `+h.Say)
		http.Error(w, "Sign in first. "+h.Say, http.StatusUnauthorized)
	case h.Mode == "broken":
		w.WriteHeader(http.StatusInternalServerError)
	case h.Mode == "overloaded", h.Mode == "busy" && count == 1:
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
	case h.Mode == "busy" && count == 3:
		w.WriteHeader(http.StatusServiceUnavailable)
	default:
		return false
	}
	return true
}

func (h *handler) messages(r request) (messages []string) {
	if h.Mode == "asks" && r.Method == "tools/list" {
		messages = questions()
	}
	if reply := h.answer(r); reply != "" {
		messages = append(messages, reply)
	}
	return messages
}

func (h *handler) post(w http.ResponseWriter, r *http.Request, message request) {
	const session = "fake-session"
	probe := message.Method == "server/discover"
	switch {
	case probe && h.Mode == "discover-html":
		fmt.Fprint(w, "<html></html>")
		return
	case probe && h.Mode == "discover-exits":
		os.Exit(1)
	case probe && h.Mode == "discover-hangs-up":
		panic(http.ErrAbortHandler)
	case h.Mode == "initialized-refused" && message.ID == nil:
		w.WriteHeader(http.StatusBadRequest)
		return
	case message.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", session)
	case h.Mode == "strict" && (r.Header.Get("Mcp-Protocol-Version") != h.Revision || !h.modern() && r.Header.Get("Mcp-Session-Id") != session):
		http.Error(w, "Bad protocol version or session", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	switch replies := h.messages(message); {
	case message.ID == nil || message.Method == "":
		w.WriteHeader(http.StatusAccepted)
	case h.Mode == "endless-line":
		fmt.Fprint(w, `{"result":"`)
		flood(w, "x")
	case len(replies) == 0:
		<-r.Context().Done()
	case h.Mode == "events" || h.Mode == "cr-events" || len(replies) > 1:
		w.Header().Set("Content-Type", "text/event-stream")
		for _, reply := range replies {
			h.event(w, reply)
		}
	case h.Mode == "text-plain":
		w.Header().Set("Content-Type", "text/plain")
		fallthrough
	default:
		fmt.Fprint(w, replies[0])
	}
}

func (h *handler) event(w http.ResponseWriter, message string) {
	if h.Mode == "events" {
		fmt.Fprint(w, ": a comment\n\nevent: ping\ndata: keep-alive\n\nno colon here\n\n")
		message = strings.Replace(message, ",", ",\r\ndata: ", 1)
	}
	event := fmt.Sprintf("event: message\ndata: %s\n\n", message)
	if h.Mode == "cr-events" {
		event = strings.ReplaceAll(event, "\n", "\r")
	}
	fmt.Fprint(w, event)
	_ = http.NewResponseController(w).Flush()
}

func (h *handler) stream(w http.ResponseWriter, r *http.Request, session string) {
	messages := make(chan string, 64)
	h.streams.Store(session, messages)
	defer h.streams.Delete(session)
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "event: endpoint\ndata: /messages?session=%s\n\n", session)
	_ = http.NewResponseController(w).Flush()
	if h.Mode == "endless-line" {
		flood(w, "x")
	}
	for {
		select {
		case message := <-messages:
			h.event(w, message)
		case <-r.Context().Done():
			return
		}
	}
}
