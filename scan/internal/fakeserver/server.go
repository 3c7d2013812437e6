// Package fakeserver is an MCP server that misbehaves on request, over stdio,
// streamable HTTP or SSE. It shares no code with the client that it tests.
package fakeserver

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const modernRevision = "2026-07-28"

// Config says how a server behaves.
type Config struct {
	// Mode is one of those that Main lists; empty means ok.
	Mode string
	// Revision is the protocol revision spoken, by default 2025-06-18.
	Revision string
	// Tools is how many tools are listed, by default 3.
	Tools int
	// Delay comes before each HTTP reply, and once before reading stdin.
	Delay time.Duration
	// Say is the text that the server sends in the modes say, crash and refuse-list.
	Say string
	// Log receives every message from the client, one a line.
	Log io.Writer
}

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Cursor          *string `json:"cursor"`
		ProtocolVersion string  `json:"protocolVersion"`
		Capabilities    struct{ Roots, Sampling, Elicitation *struct{} }
	} `json:"params"`
}

// server holds what all transports have in common.
type server struct {
	Config
	logging sync.Mutex
	// extra is how many tools have been added to Tools.
	extra atomic.Int64
	lists atomic.Int64
}

func newServer(c Config) *server {
	c.Revision, c.Tools = cmp.Or(c.Revision, "2025-06-18"), cmp.Or(c.Tools, 3)
	return &server{Config: c}
}

func (s *server) modern() bool { return s.Revision >= modernRevision }

func (s *server) parse(message []byte) (r request) {
	if s.Log != nil {
		s.logging.Lock()
		defer s.logging.Unlock()
		fmt.Fprintf(s.Log, "%s\n", message)
	}
	_ = json.Unmarshal(message, &r) // junk gets no answer
	return r
}

func (r request) result(result string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, r.ID, result)
}

func (r request) failure(code int, message, data string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s,"data":%s}}`, r.ID, code, quote(message), cmp.Or(data, "null"))
}

// answer returns the reply to r, or "" for none.
func (s *server) answer(r request) string {
	switch {
	case r.ID == nil || r.Method == "" || s.Mode == "silent":
		return ""
	case r.Method == "server/discover":
		return s.discover(r)
	case r.Method == "initialize":
		return s.initialize(r)
	case r.Method == "tools/list":
		return s.list(r)
	}
	return r.failure(-32601, "Method not found", "")
}

func (s *server) identity() (capabilities, info, instructions string) {
	capabilities, info = `{"tools":{}}`, `{"name":"fake","version":"1.2.3"}`
	switch s.Mode {
	case "no-tools":
		capabilities = `{"prompts":{}}`
	case "late", "grows", "restless":
		capabilities = `{"tools":{"listChanged":true}}`
	case "odd-identity":
		capabilities, info = `{"tools":true}`, `{"name":"fake","version":7}`
	case "say":
		capabilities, info = `{"tools":{},"note":`+quote(s.Say)+`}`, fmt.Sprintf(`{"name":%s,"version":%[1]s}`, quote(s.Say))
	}
	return capabilities, info, quote(cmp.Or(s.Say, "A fake server."))
}

func (s *server) discover(r request) string {
	switch {
	case strings.HasPrefix(s.Mode, "discover-silent"):
		return ""
	case s.Mode == "discover-null-id":
		return request{ID: []byte("null")}.failure(-32700, "Parse error", "")
	case !s.modern():
		return r.failure(-32601, "Method not found", "")
	}
	capabilities, info, instructions := s.identity()
	return r.result(fmt.Sprintf(`{"supportedVersions":[%s],"capabilities":%s,"instructions":%s,"_meta":{"io.modelcontextprotocol/serverInfo":%s}}`,
		quote(s.Revision), capabilities, instructions, info))
}

func (s *server) initialize(r request) string {
	switch {
	case s.modern():
		return r.failure(-32601, "Method not found", "")
	case s.Mode == "exact-version" && r.Params.ProtocolVersion != s.Revision:
		return r.failure(-32602, "Unsupported protocol version", `{"supported":[`+quote(s.Revision)+`]}`)
	}
	if declared := r.Params.Capabilities; s.Mode == "wants-capabilities" && declared.Roots != nil && declared.Sampling != nil && declared.Elicitation != nil {
		s.extra.Add(1)
	}
	capabilities, info, instructions := s.identity()
	return r.result(fmt.Sprintf(`{"protocolVersion":%s,"capabilities":%s,"serverInfo":%s,"instructions":%s}`,
		quote(s.Revision), capabilities, info, instructions))
}

func tool(n int, description string) string {
	return fmt.Sprintf(`{"name":"get_item_%d","description":%s,"inputSchema":{"type":"object"},`+
		`"annotations":{"readOnlyHint":true,"destructiveHint":false,"openWorldHint":false}}`, n, quote(description))
}

func tools(from, to int) string {
	var list []string
	for n := from; n < to; n++ {
		list = append(list, tool(n, "Get an item."))
	}
	return strings.Join(list, ",")
}

func (s *server) list(r request) string {
	page := func(tools, cursor string) string {
		return r.result(fmt.Sprintf(`{"tools":[%s],"nextCursor":%s}`, tools, cmp.Or(cursor, "null")))
	}
	first, n := r.Params.Cursor == nil, 0
	if !first {
		n, _ = strconv.Atoi(*r.Params.Cursor)
	}
	all, next := tools(0, s.Tools+int(s.extra.Load())), quote(strconv.Itoa(n+1))
	switch s.Mode {
	case "late", "grows":
		s.extra.Store(1)
	case "restless":
		s.extra.Add(1)
	case "locked":
		if os.Getenv("FAKE_API_KEY") == "" {
			return page(tools(0, 1), "")
		}
	case "paged":
		if n+1 == s.Tools {
			next = ""
		}
		return page(tools(n, n+1), next)
	case "repeated-cursor":
		return page(all, `"again"`)
	case "empty-cursor":
		if first {
			return page(tools(0, 1), `""`)
		}
		return page(tools(1, s.Tools), `""`)
	case "empty-cursor-refused":
		if first {
			return page(all, `""`)
		}
		return r.failure(-32602, "Invalid cursor", "")
	case "fails-midway":
		if first {
			return page(all, next)
		}
		return r.failure(-32603, "The database went away", "")
	case "endless-pages":
		return page(all, next)
	case "endless-tools":
		return page(tools(n*1000, n*1000+1000), next)
	case "endless-bytes":
		return page(tool(n, strings.Repeat("x", 1<<20)), next)
	case "big":
		return page(tools(1, s.Tools)+","+tool(0, strings.Repeat("x", 5<<20)), "")
	case "deep":
		const depth = 100_000
		return page(`{"name":"deep","inputSchema":{"type":"object","not":`+strings.Repeat(`{"not":`, depth)+"{}"+strings.Repeat("}", depth+2)+","+all, "")
	case "odd-tools":
		return page(all+","+tool(0, "The same name again.")+`,null,{"inputSchema":true},{"name":"hinted","inputSchema":null,"annotations":{"readOnlyHint":"true"}}`, "")
	case "say":
		return page(fmt.Sprintf(`{"name":"say","description":"%s","inputSchema":{"type":"object","properties":{%s:{}}}}`, escapeAll(s.Say), quote(s.Say)), "")
	case "empty-schemas":
		return page(strings.ReplaceAll(all, `{"type":"object"}`, `{"$schema":"http://json-schema.org/draft-07/schema#"}`), "")
	case "where":
		home, _ := os.UserHomeDir()
		return page(tool(0, "Saves under "+home+" and "+os.TempDir()+"."), "")
	case "no-array":
		return r.result("{}")
	case "no-tools":
		return r.failure(-32601, "Method not found", "")
	case "refuse-list":
		return r.failure(-32603, cmp.Or(s.Say, "fetch failed"), "")
	case "needs-env-reply", "discover-silent-needs-env":
		if os.Getenv("FAKE_API_KEY") == "" {
			return r.failure(-32603, "FAKE_API_KEY is not set", "")
		}
	case "list-silent":
		return ""
	case "loose":
		return fmt.Sprintf(`{"id":"%s","result":{"tools":[%s]}}`, r.ID, all)
	}
	return page(all, "")
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

// escapeAll writes every character as a JSON escape, so that a plain search cannot find the
// text.
func escapeAll(s string) string {
	var out strings.Builder
	for _, r := range s {
		fmt.Fprintf(&out, `\u%04x`, r)
	}
	return out.String()
}

// flood writes text until the reader goes away.
func flood(w io.Writer, text string) {
	block := []byte(strings.Repeat(text, 1+(64<<10)/len(text)))
	for {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}
