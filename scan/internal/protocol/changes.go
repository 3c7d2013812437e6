package protocol

import (
	"slices"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// lateToolsWait is how long the scanner waits for more tools from a server which says that
	// its list can change. Most servers say so, so the wait is only long enough for a quick
	// plug-in to load.
	lateToolsWait = 600 * time.Millisecond
	maxRelists    = 6
)

// followChanges lists the tools again until the list stays the same. If a later listing fails,
// the previous list is kept.
func (t *tap) followChanges(l *Listing) {
	// Stdio and SSE keep a stream open, on which a notification can come at any time.
	hasStream := l.Transport != Streamable
	mayChange := t.greeting().result.Get("capabilities.tools.listChanged").Bool()
	// A hosted server that keeps no session has finished starting long ago, so no late tools
	// can come.
	worthWaiting := mayChange && (t.Launched || hasStream || l.connection.SessionID() != "")
	// From revision 2026-07-28 on, notifications need a subscription, which the scanner does
	// not open.
	getsNotices := hasStream && t.greeting().method == methodInitialize
	changing, idleNotices := false, 0
	for range maxRelists {
		announced := t.awaitChange(worthWaiting)
		if !announced && (getsNotices || !worthWaiting) {
			return
		}
		tools, err := t.pages(l.session)
		changing = !slices.EqualFunc(tools, l.Tools, func(a, b manifest.Tool) bool { return a.Raw == b.Raw })
		switch {
		case err != nil && announced:
			l.Unsettled = "The server said that its list had changed, and did not give it again."
			return
		case err != nil:
			return
		case changing:
			l.Tools = tools
			t.note("list-changed")
		case !announced:
			return
		default:
			// Some servers announce a change whenever they are asked.
			if idleNotices++; idleNotices > 1 {
				t.forgetNotice()
			}
		}
	}
	if changing {
		l.Unsettled = "The list was still changing when the capture ended."
	}
}

// awaitChange reports whether the server has announced a change since the last listing began.
// If wait is set, it waits briefly for an announcement.
func (t *tap) awaitChange(wait bool) (announced bool) {
	var patience time.Duration
	if wait {
		patience = min(lateToolsWait, t.Clock.Left()/4)
	}
	// The wait is measured on the clock of the server's timeout, which does not count time
	// lost to a busy machine.
	for since := t.Clock.Elapsed(); !t.forgetNotice(); {
		if t.Clock.Elapsed()-since >= patience || clock.Sleep(t.ctx, lateToolsWait/20) != nil {
			return false
		}
	}
	return true
}

// forgetNotice clears any announced change, and reports whether there was one.
func (t *tap) forgetNotice() bool { return t.listChanged.Swap(false) }
