// Package diagnose reads what a server printed: why it failed, which variables
// and arguments it wants, and whether it holds tools back.
package diagnose

import (
	"strings"
	"sync"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/scrub"
)

const tailBytes = 48 << 10

// Tail keeps the end of a stream. It is safe for concurrent use.
type Tail struct {
	mu    sync.Mutex
	data  []byte
	total int64
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total += int64(len(p))
	if len(t.data) > tailBytes+tailBytes/2 {
		t.data = t.data[:copy(t.data, t.data[len(t.data)-tailBytes:])]
	}
	if len(p) >= tailBytes {
		t.data = t.data[:0]
	}
	t.data = append(t.data, p[max(0, len(p)-tailBytes):]...)
	return len(p), nil
}

// Total returns how many bytes were written, including those that were not kept.
func (t *Tail) Total() int64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.total
}

// Text returns what was kept, without secrets or terminal codes.
func (t *Tail) Text(s *scrub.Scrubber) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	kept := Plain(string(t.data), s)
	if t.total > int64(len(t.data)) {
		kept = kept[min(len(kept), s.Margin()):]
	}
	return kept
}

var terminalCode = lazy(`\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-9A-B]|[@-Z\\-_])`)

// Plain removes secrets and terminal codes. It masks both before and after removing the codes,
// because a colour code may fall in the middle of a secret.
func Plain(raw string, s *scrub.Scrubber) string {
	raw = s.Text(raw)
	if strings.Contains(raw, "\x1b") {
		raw = s.Text(terminalCode().ReplaceAllString(raw, ""))
	}
	return raw
}

// End returns at most limit bytes from the end of s, in whole lines if it can.
func End(s string, limit int) string {
	if s = strings.TrimSpace(s); len(s) <= limit {
		return s
	}
	s = s[len(s)-limit:]
	if _, rest, ok := strings.Cut(s, "\n"); ok {
		return rest
	}
	return strings.ToValidUTF8(s, "")
}

// lazy is a short name, because this package is mostly patterns.
var lazy = text.LazyRegexp
