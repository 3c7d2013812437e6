package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	targetRemotes = 2000
	replyDelay    = 200 * time.Millisecond
	remoteTools   = 15
)

// remote times a scan of many remote servers, each of which is a different URL path on one
// loopback host.
func (b *bench) remote(ctx context.Context) ([]row, error) {
	host := httptest.NewServer(slowServer(replyDelay))
	defer host.Close()
	var entries strings.Builder
	for i := range b.remotes {
		fmt.Fprintf(&entries, "[[server]]\nname = \"remote-%d\"\nurl = \"%s/%d/mcp\"\n", i, host.URL, i)
	}
	file := filepath.Join(b.work, "remotes.toml")
	if err := os.WriteFile(file, []byte(entries.String()), 0o600); err != nil {
		return nil, err
	}
	var times series
	for range b.repeats {
		s, captures, err := b.scanAlone(ctx, file, "--allow-private", "--host-jobs", strconv.Itoa(b.remotes))
		if err != nil {
			return nil, err
		}
		whole := 0
		for _, tools := range listingOf(captures) {
			if len(tools) == remoteTools {
				whole++
			}
		}
		if whole != b.remotes {
			return nil, fmt.Errorf("only %d of %d servers were captured whole", whole, b.remotes)
		}
		times = append(times, s.wall)
		b.progress("remote: %s", series{s.wall})
	}
	what := fmt.Sprintf("Scan of %s loopback remotes at %d ms a reply", text.Number(b.remotes), replyDelay.Milliseconds())
	return []row{{what, "under 30 s", times.String(), judgeIf(b.remotes >= targetRemotes, times.median() < 30*time.Second)}}, nil
}

// slowServer returns an MCP server that delays every reply. It makes a client send as many
// requests as possible: it refuses discovery, requires the handshake, and opens a session that
// the client must end.
func slowServer(delay time.Duration) http.HandlerFunc {
	tools := make([]string, remoteTools)
	for i := range tools {
		tools[i] = fmt.Sprintf(`{"name":"get_record_%d","description":"Returns one record of table %d.",`+
			`"inputSchema":{"type":"object","properties":{"id":{"type":"string"}}},"annotations":{"readOnlyHint":true}}`, i, i)
	}
	list := `"result":{"tools":[` + strings.Join(tools, ",") + `]}`
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // A request that broke off has nobody left to answer.
		time.Sleep(delay)
		id := gjson.GetBytes(body, "id")
		if !id.Exists() {
			w.WriteHeader(http.StatusAccepted)
			return
		}
		reply := `"error":{"code":-32601,"message":"no such method"}`
		switch gjson.GetBytes(body, "method").Str {
		case "initialize":
			w.Header().Set("Mcp-Session-Id", "only")
			reply = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"slow","version":"1.0.0"}}`
		case "tools/list":
			reply = list
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, id.Raw, reply)
	}
}
