package protocol

import (
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// maxEmptyPages is how many pages in a row may bring no new tool.
const maxEmptyPages = 50

// pages fetches every page of tools. It follows the cursors itself, because the SDK's iterator
// never notices a loop. On failure it returns the tools that it has so far.
func (t *tap) pages(session *mcp.ClientSession) ([]manifest.Tool, error) {
	const emptyCursor = `""`
	all := toolSet{tap: t, names: map[string]bool{}, seen: map[manifest.JSON]bool{}}
	followed := map[string]bool{}
	// This listing will include every change that was announced before it began.
	t.forgetNotice()
	for cursor, emptyPages := "", 0; ; {
		list, next, err := t.page(session, cursor)
		switch {
		case err == nil:
		case cursor == "" && t.offersNoTools(err):
			t.note("no-tools-capability")
			return nil, nil
		case cursor == emptyCursor && t.meantTheEnd(err):
			return all.tools, nil
		default:
			return all.tools, err
		}
		before := len(all.tools)
		if err := all.add(list); err != nil {
			return all.tools, err
		}
		if emptyPages++; len(all.tools) > before {
			emptyPages = 0
		}
		switch cursor = strings.Clone(next.Raw); {
		case next.Type != gjson.String && next.Type != gjson.Number:
			return all.tools, nil
		case cursor == emptyCursor && followed[cursor]:
			return all.tools, nil
		case cursor == emptyCursor:
			t.note("empty-cursor")
		case followed[cursor]:
			t.note("repeated-cursor")
			return all.tools, nil
		case emptyPages > maxEmptyPages:
			return all.tools, &LimitError{Problem: fmt.Sprintf("the server sent more than %d pages in a row without a new tool", maxEmptyPages)}
		}
		followed[cursor] = true
	}
}

// page asks for one page. The cursor is JSON, or empty for the first page.
func (t *tap) page(session *mcp.ClientSession, cursor string) (list, next gjson.Result, err error) {
	t.mu.Lock()
	t.cursor = cursor
	delete(t.latest, methodList)
	t.mu.Unlock()
	// The reply that the SDK is given has no time to live, so the SDK never answers this from
	// its cache.
	_, _ = session.ListTools(t.ctx, &mcp.ListToolsParams{})
	c := t.last(methodList)
	if !c.result.IsObject() {
		return list, next, t.cause(c)
	}
	fields := members(c.result, "tools", "nextCursor")
	if !fields[0].IsArray() {
		return list, next, &MalformedError{"the result of tools/list has no tools array", detail(c.result.Raw)}
	}
	return fields[0], fields[1], nil
}

// offersNoTools reports whether an error only means that the server has no tools, as with one
// that offers just prompts or resources.
func (t *tap) offersNoTools(err error) bool {
	reply, capabilities := replyIn(err), t.greeting().result.Get("capabilities")
	return reply != nil && reply.Code == codeMethodNotFound && capabilities.IsObject() && !capabilities.Get("tools").Exists()
}

// meantTheEnd reports whether an error after following an empty cursor shows that the server
// meant "no more pages". Before revision 2026-07-28, clients did not follow an empty cursor.
func (t *tap) meantTheEnd(err error) bool {
	old := t.greeting().method == methodInitialize
	return replyIn(err) != nil || old && (hungUp(err) || errors.Is(err, clock.ErrTimeout))
}

// toolSet gathers the tools of all pages. A tool that an earlier page already had is not added
// again.
type toolSet struct {
	tap   *tap
	tools []manifest.Tool
	names map[string]bool
	seen  map[manifest.JSON]bool
}

func (s *toolSet) add(list gjson.Result) error {
	// The tools are counted before they are parsed, because a parsed tool takes fifty times
	// the memory of the text "{},".
	parts, room := []string{"["}, s.tap.Limits.Tools-len(s.tools)
	junk := false
	list.ForEach(func(_, entry gjson.Result) bool {
		if junk = junk || !entry.IsObject(); entry.IsObject() && !s.seen[manifest.JSON(entry.Raw)] {
			parts, room = append(parts, entry.Raw, ","), room-1
		}
		return room >= 0
	})
	if room < 0 {
		return &LimitError{fmt.Sprintf("the server lists more than %d tools", s.tap.Limits.Tools), "max_tools"}
	}
	if junk {
		s.tap.note("invalid-tool")
	}
	if len(parts) == 1 {
		return nil
	}
	// Parsing a copy allows the message to be freed, which matters if it is mostly padding.
	parts[len(parts)-1] = "]"
	tools, quirks := manifest.ParseTools(strings.Join(parts, ""), s.tap.Limits.Depth)
	before := len(s.tools)
	for _, tool := range tools {
		// A tool that was cut for being too deeply nested matches its earlier copy only after
		// parsing.
		if s.seen[tool.Raw] {
			continue
		}
		if s.names[tool.Name] {
			s.tap.note("duplicate-tool-name")
		}
		s.names[tool.Name] = true
		s.tools = append(s.tools, tool)
	}
	for _, tool := range s.tools[before:] {
		s.seen[tool.Raw] = true
	}
	for _, quirk := range quirks {
		s.tap.note(quirk)
	}
	return nil
}
