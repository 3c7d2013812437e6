package protocol

import (
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// lateToolsWait is how long a list that can change must stay as it is. Most
	// servers say that theirs can, so it is as short as a quick plug-in needs.
	lateToolsWait = 600 * time.Millisecond
	mostRelists   = 6
)

// followChanges lists again until the list stays the same. A later failure
// does not cost the list in hand.
func (t *tap) followChanges(l *Listing, session *mcp.ClientSession, via channel) {
	mayChange := t.greeting().result.Get("capabilities.tools.listChanged").Bool()
	// A running server that keeps no session has nothing to add for this one.
	worthWaiting := mayChange && (t.Launched || via.hasSession())
	// From 2026-07-28 notices need a subscription, which a survey does not open.
	getsNotices := via.carriesNotices && t.greeting().method == methodInitialize
	changing, idleNotices := false, 0
	for range mostRelists {
		announced := t.awaitChange(worthWaiting)
		if !announced && (getsNotices || !worthWaiting) {
			return
		}
		tools, err := t.pages(session)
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

// awaitChange reports whether the server has announced a change since the last
// listing began. If asked, it waits a little for one.
func (t *tap) awaitChange(wait bool) (announced bool) {
	var patience time.Duration
	if wait {
		patience = min(lateToolsWait, t.Clock.Left()/4)
	}
	// The clock gives back what a busy machine took from the server.
	for since := t.Clock.Elapsed(); !t.forgetNotice(); {
		if t.Clock.Elapsed()-since >= patience || clock.Sleep(t.ctx, lateToolsWait/20) != nil {
			return false
		}
	}
	return true
}

// forgetNotice reports whether a change had been announced.
func (t *tap) forgetNotice() bool { return t.listChanged.Swap(false) }
