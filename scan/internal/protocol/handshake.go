package protocol

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
)

const (
	firstRevision         = "2024-11-05"
	lastHandshakeRevision = "2025-11-25"
	newestRevision        = "2026-07-28"
)

func knownRevision(revision string) bool {
	return slices.Contains([]string{firstRevision, "2025-03-26", "2025-06-18", lastHandshakeRevision, newestRevision}, revision)
}

// Handshake says how to open a session. The zero value first tries server/discover, which is
// called the probe, and falls back to initialize. After a failure, Listing.Retry may give
// another Handshake to try. The chain of retries always ends.
type Handshake struct {
	// asked is the protocol revision to ask for. Empty means the newest.
	asked string
	// patient waits for the probe's answer however long it takes.
	patient bool
	// offered marks a revision that the server itself proposed.
	offered bool
	// framed sends Content-Length frames on stdio in place of lines.
	framed bool
	// probe is how the probe ended on an earlier connection.
	probe string
}

func (h Handshake) revision() string { return cmp.Or(h.asked, newestRevision) }

// These are the ways in which the probe, a server/discover request, can end.
const (
	probeAnswered = "answered"
	probeRefused  = "refused"
	probeSilent   = "silent"
	probeFatal    = "fatal"
	probeSkipped  = "skipped"
)

// limitProbe gives up on an unanswered server/discover, so that the SDK goes on to initialize.
// The wait begins only when the server has read the probe, so a server that is still starting
// is not mistaken for a silent one.
func (t *tap) limitProbe(heard func() bool) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method != methodDiscover || t.Handshake.patient {
				return next(ctx, method, request)
			}
			ctx, giveUp := context.WithCancel(ctx)
			go func() {
				defer giveUp()
				for since := t.Clock.Elapsed(); clock.Sleep(ctx, t.ProbeWait/8) == nil; {
					switch {
					case t.last(methodDiscover).answered:
						<-ctx.Done()
					case !heard():
						since = t.Clock.Elapsed()
					case t.Clock.Elapsed()-since >= t.ProbeWait:
						return
					}
				}
			}()
			return next(ctx, method, request)
		}
	}
}

// reviewHandshake records how server/discover ended and decides on a retry.
func (t *tap) reviewHandshake(l *Listing, heard bool) {
	probe, h := t.last(methodDiscover), t.Handshake
	fellBack := t.last(methodInitialize).method != ""
	switch {
	case probe.method == "" && l.Phase == PhaseList:
		l.Info.Probe = cmp.Or(h.probe, probeSkipped)
	case t.discovered(probe):
		l.Info.Probe = probeAnswered
	case probe.answered:
		l.Info.Probe = probeRefused
	case fellBack && l.Phase == PhaseList:
		l.Info.Probe = probeSilent
	}
	if l.Phase == PhaseList && (l.Info.Probe == probeSilent || l.Info.Probe == probeFatal) {
		t.note("discover-" + l.Info.Probe)
	}
	if l.Err == nil {
		return
	}

	reply := replyIn(l.Err)
	_, refused := errors.AsType[*StatusError](l.Err)
	// A server of the newest revision may have been too slow to answer server/discover, and
	// may then reject initialize.
	knowsNoInitialize := l.Phase == PhaseConnect && (reply.modern() || reply != nil && reply.Code == codeMethodNotFound)
	late := fellBack && (t.discovered(probe) || probe.method != "" && !probe.answered && knowsNoInitialize)
	switch offer := offeredRevision(h.revision(), probe, reply); {
	case late && !h.patient && !errors.Is(l.Err, clock.ErrTimeout):
		h.patient = true
		l.Retry = &h
	case l.Phase == PhaseList:
	case offer != "" && !h.offered:
		l.Retry = &Handshake{asked: offer, offered: true, patient: true, probe: l.Info.Probe}
	case probe.err.modern() && reply != nil:
		// The server speaks the newest revision, so its error for server/discover matters, and
		// its error for initialize does not.
		l.Err = probe.err
	case probe.method == "" || h.offered:
	case errors.Is(l.Err, clock.ErrTimeout):
		if fellBack {
			l.Retry = &Handshake{asked: lastHandshakeRevision, probe: probeFatal}
		}
	case (heard || probe.answered) && hungUp(l.Err), reply != nil && !refused:
		l.Retry = &Handshake{asked: lastHandshakeRevision, probe: probeFatal}
	}
}

func hungUp(err error) bool {
	return slices.ContainsFunc([]error{ErrClosed, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET},
		func(target error) bool { return errors.Is(err, target) })
}

// offeredRevision returns the newest revision that the server named when it
// turned down the ones that we asked for, or "".
func offeredRevision(asked string, probe call, reply *ReplyError) string {
	said := probe.result.Get("supportedVersions").Raw
	if probe.err.modern() {
		said += " " + probe.err.Data
	}
	aboutVersion := reply != nil && reply.Method == methodInitialize && strings.Contains(strings.ToLower(reply.Message), "version")
	if aboutVersion {
		said += " " + reply.Message + " " + reply.Data
	}
	var newest string
	for word := range strings.FieldsFuncSeq(detail(said), func(r rune) bool { return r != '-' && (r < '0' || r > '9') }) {
		if _, err := time.Parse(time.DateOnly, word); err == nil && word != asked && word != lastHandshakeRevision {
			newest = max(newest, word)
		}
	}
	if newest == "" && aboutVersion && !probe.err.modern() {
		return firstRevision
	}
	return newest
}
