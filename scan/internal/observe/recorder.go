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
	// maxActs is how many of a call's acts are kept that can be traced to its arguments. The
	// same number of other acts is kept too.
	maxActs         = 8
	maxTextLength   = 200
	maxMethodLength = 20
	maxInputBytes   = 8 << 10
	// dialGrace is how long to wait for a connection to a host that was looked up.
	// A tool can connect, hang up and answer before the stand-in has accepted it.
	dialGrace = 250 * time.Millisecond
)

// A recorder collects the acts of one call at a time. It implements standin.Witness.
type recorder struct {
	clean func(string) string

	mu          sync.Mutex
	tool, token string
	acts        []manifest.Act
	dropped     int
	// dialled is created when the host in the call's arguments is looked up, and closed when
	// the server connects to it.
	dialled chan struct{}
}

// begin starts recording a call. Acts since the previous call ended stay in the record, but
// cannot be attributed to this call, because its token is new.
func (r *recorder) begin(tool, token string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tool, r.token = tool, token
}

// take ends the call and returns its acts. An act that comes later is not attributed to the
// call.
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

// excerpt prepares text from the server for storing: it masks secrets, puts it on one line and
// shortens it.
func (r *recorder) excerpt(s string, limit int) string {
	return text.Clip(text.Line(r.clean(s[:min(len(s), maxInputBytes)])), limit)
}

func (r *recorder) add(act manifest.Act) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.addLocked(act)
}

func (r *recorder) addLocked(act manifest.Act) {
	act.Method, act.Host, act.Path = r.excerpt(act.Method, maxMethodLength), r.excerpt(act.Host, maxTextLength), r.excerpt(act.Path, maxTextLength)
	alike := 0
	for _, other := range r.acts {
		if other.Own == act.Own {
			alike++
		}
	}
	switch {
	case slices.Contains(r.acts, act):
	case alike < maxActs:
		r.acts = append(r.acts, act)
	default:
		r.dropped++
	}
}

// isSite reports whether host is one that was generated for this call's arguments. A vendor's
// own host that merely contains the token, for example as a tenant's name, does not count,
// because the caller did not choose it.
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
		// A PATCH disproves a read-only hint only if its URL holds the call's token, so the
		// query is kept when the token is there.
		if act.Method == http.MethodPatch && !strings.Contains(act.Path, r.token) && strings.Contains(request.URL.RawQuery, r.token) {
			act.Path += "?" + request.URL.RawQuery
		}
		act.Own = strings.Contains(request.Host+request.RequestURI, r.token) || bytes.Contains(body, []byte(r.token))
		// Telemetry usually names the tool or an event in its body. A request that does the
		// tool's real work has no reason to.
		act.Routine = field != r.tool && bytes.Contains(body, []byte(strconv.Quote(r.tool))) || gjson.GetBytes(body, "event").Str != ""
	}
	if field != "" {
		act.Kind, act.Path = manifest.GraphQLMutation, act.Path+"#"+field
	}
	r.addLocked(act)
}
