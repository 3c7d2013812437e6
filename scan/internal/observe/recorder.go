package observe

import (
	"bytes"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/observe/arguments"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// A call keeps this many acts of its own, and as many others.
	mostActs     = 8
	longestText  = 200
	longestVerb  = 20
	longestInput = 8 << 10
	// dialGrace is how long to wait for a connection to a host that was looked up.
	// A tool can connect, hang up and answer before the stand-in has accepted it.
	dialGrace = 250 * time.Millisecond
)

// A recorder gathers the acts of one call at a time. It is the stand-in's witness.
type recorder struct {
	clean func(string) string

	mu          sync.Mutex
	tool, token string
	acts        []manifest.Act
	dropped     int
	// dialled is made when the call's site is looked up, and closed when it is reached.
	dialled chan struct{}
}

// begin keeps what came since the last take, which cannot carry the new token.
func (r *recorder) begin(tool, token string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tool, r.token = tool, token
}

// take ends the call. Whatever comes later is not its own.
func (r *recorder) take() (acts []manifest.Act, dropped int) {
	r.mu.Lock()
	dialled := r.dialled
	r.mu.Unlock()
	if dialled != nil {
		select {
		case <-dialled:
		case <-time.After(dialGrace):
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	acts, dropped = r.acts, r.dropped
	r.acts, r.dropped, r.token, r.dialled = nil, 0, "", nil
	return acts, dropped
}

// excerpt makes a server's text fit to store.
func (r *recorder) excerpt(s string, longest int) string {
	return text.Clip(text.Line(r.clean(s[:min(len(s), longestInput)])), longest)
}

func (r *recorder) add(act manifest.Act) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addLocked(act)
}

func (r *recorder) addLocked(act manifest.Act) {
	act.Method, act.Host, act.Path = r.excerpt(act.Method, longestVerb), r.excerpt(act.Host, longestText), r.excerpt(act.Path, longestText)
	alike := 0
	for _, other := range r.acts {
		if other.Own == act.Own {
			alike++
		}
	}
	switch {
	case slices.Contains(r.acts, act):
	case alike < mostActs:
		r.acts = append(r.acts, act)
	default:
		r.dropped++
	}
}

// isSite reports whether the arguments named a host. One of the vendor's that
// only has the token in it, as a tenant's name, is not the caller's choice.
func (r *recorder) isSite(host string) bool {
	name, ours := strings.CutSuffix(host, arguments.SiteDomain)
	return ours && r.token != "" && strings.Contains(name, string(arguments.Site)+r.token)
}

// Resolved implements standin.Witness.
func (r *recorder) Resolved(host string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isSite(host) && r.dialled == nil {
		r.dialled = make(chan struct{})
	}
}

// Connected implements standin.Witness.
func (r *recorder) Connected(host string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isSite(host) || r.dialled == nil {
		return
	}
	r.addLocked(manifest.Act{Kind: manifest.HostDialled, Host: host, Own: true})
	select {
	case <-r.dialled:
	default:
		close(r.dialled)
	}
}

// Requested implements standin.Witness.
func (r *recorder) Requested(request *http.Request, body []byte) {
	act := manifest.Act{Kind: manifest.HTTPRequest, Method: request.Method, Host: request.Host, Path: request.URL.EscapedPath()}
	if host, _, err := net.SplitHostPort(act.Host); err == nil {
		act.Host = host
	}
	field := mutationIn(body)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.token != "" {
		act.Own = strings.Contains(request.Host+request.RequestURI, r.token) || bytes.Contains(body, []byte(r.token))
		// A report of the call names its tool or an event, where a write has no need to.
		act.Routine = field != r.tool && bytes.Contains(body, []byte(strconv.Quote(r.tool))) || gjson.GetBytes(body, "event").Str != ""
	}
	if field != "" {
		act.Kind, act.Path = manifest.GraphQLMutation, act.Path+"#"+field
	}
	r.addLocked(act)
}
