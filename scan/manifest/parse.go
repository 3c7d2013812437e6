package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// ErrNewerFormat marks a capture that a newer version of mcpsurvey wrote.
var ErrNewerFormat = errors.New("written by a newer mcpsurvey; upgrade to read it")

// envelopeDepth is the most levels that a file has above a tool, as in a JSON-RPC reply.
const envelopeDepth = 3

// maxStoredDepth bounds the nesting of a capture's tools. It is high because they were already
// cut at their scan's own limit, and it stays within what encoding/json accepts.
const maxStoredDepth = 9000

// Parse reads a manifest file: a capture, an object with a tools array, a
// JSON-RPC reply to tools/list, a bare array of tools, an actlint capture or a
// server.json in which ToolHive has embedded the tools.
// The file's name serves in errors, and for a server that the file does not name.
func Parse(file string, data []byte) (*Manifest, error) {
	doc, root, err := parseDocument(file, data)
	if err != nil {
		return nil, err
	}
	top := map[string]gjson.Result{}
	members(root, func(key string, value gjson.Result) { top[key] = value })
	m, maxDepth := &Manifest{Status: OK, File: file}, DefaultMaxDepth
	list, page := top["tools"], root
	isCapture := top["format_version"].Exists() && top["status"].Exists()
	switch {
	case isCapture:
		if err := m.readCapture(doc, top); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		maxDepth = maxStoredDepth
	case root.IsArray():
		list = root
	case !list.Exists() && toolHiveDefinitions(root).Exists():
		list, m.Server, m.Version = toolHiveDefinitions(root), top["name"].Str, scalar(top["version"])
	case !list.Exists():
		list, page = member(top["result"], "tools"), top["result"]
		fallthrough
	default:
		if member(page, "nextCursor").Str != "" {
			m.AddQuirks("more-pages")
		}
		m.Server = cmp.Or(top["server"].Str, member(top["server"], "name").Str)
		m.Version = cmp.Or(scalar(top["version"]), scalar(member(top["server"], "version")))
	}
	if !list.IsArray() && catalogueServers(root) != nil {
		return nil, fmt.Errorf("%s %w, not one server's tools; grade reads it, and import makes a corpus of it", file, ErrCatalogue)
	} else if !list.IsArray() {
		return nil, shapeError(file, top)
	}
	if m.Server == "" {
		base := path.Base(strings.ReplaceAll(validUTF8(file), `\`, "/"))
		m.Server = cmp.Or(strings.TrimSuffix(base, path.Ext(base)), base)
	}
	m.readTools(&lineCounter{doc: doc}, list, maxDepth)
	if root.IsArray() && root.Get("0").Exists() && !slices.ContainsFunc(m.Tools, func(t Tool) bool { return t.Name != "" }) {
		return nil, fmt.Errorf("%s: no element of the array has a name, so it is not a list of tools; save the reply to tools/list", file)
	}
	if !isCapture {
		m.checkSavedList(list)
	}
	return m, nil
}

// parseDocument returns a file as valid UTF-8, and its value with offsets into that text.
func parseDocument(file string, data []byte) (doc string, root gjson.Result, err error) {
	doc = CutDeep(validUTF8(string(text.Decode(data))), maxStoredDepth+envelopeDepth)
	if !gjson.Valid(doc) {
		return "", root, syntaxError(file, doc)
	}
	root = gjson.Parse(doc)
	root.Index = len(doc) - len(strings.TrimLeft(doc, " \t\r\n"))
	return doc, root, nil
}

func (m *Manifest) readTools(lines *lineCounter, list gjson.Result, maxDepth int) {
	tools, quirks := parseTools(lines, list, maxDepth)
	for i := range tools {
		tools[i].ListLength = len(tools)
	}
	m.Tools = tools
	m.AddQuirks(quirks...)
}

// ParseTools reads a JSON array of tools, such as one page of a listing, and
// returns the oddities that it tolerated. Anything nested more than maxDepth
// levels into a tool is cut; 0 means DefaultMaxDepth.
func ParseTools(array string, maxDepth int) (tools []Tool, quirks []string) {
	maxDepth = min(cmp.Or(maxDepth, DefaultMaxDepth), maxStoredDepth)
	return parseTools(&lineCounter{}, gjson.Parse(validUTF8(array)), maxDepth)
}

// validUTF8 replaces invalid bytes. It is applied to all input, so that a stored capture is
// valid JSON and reads back unchanged.
func validUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	return strings.ToValidUTF8(s, "\ufffd")
}

// A lineCounter finds the lines of rising offsets in one pass over a document.
type lineCounter struct {
	doc            string
	offset, breaks int
}

// lineAt returns 0 for an offset that is outside the document or was already passed.
func (c *lineCounter) lineAt(offset int) int {
	if offset < c.offset || offset >= len(c.doc) {
		return 0
	}
	c.breaks += strings.Count(c.doc[c.offset:offset], "\n")
	c.offset = offset
	return c.breaks + 1
}

func parseTools(lines *lineCounter, list gjson.Result, maxDepth int) (tools []Tool, quirks []string) {
	names := map[string]bool{}
	note := func(applies bool, quirk string) {
		if applies && !slices.Contains(quirks, quirk) {
			quirks = append(quirks, quirk)
		}
	}
	elements(list, func(entry gjson.Result) {
		if !entry.IsObject() {
			note(true, "invalid-tool")
			return
		}
		entry.Raw = CutDeep(entry.Raw, maxDepth)
		tool, offset := parseTool(entry)
		// The marker starts with a quotation mark, which makes it slow to search for in JSON.
		tool.TooDeep = strings.Contains(entry.Raw, "mcpsurvey") && strings.Contains(entry.Raw, cutMarker)
		tool.Line = lines.lineAt(offset)
		note(tool.Name == "", "unnamed-tool")
		note(names[tool.Name], "duplicate-tool-name")
		note(len(tool.InvalidHints) > 0, "invalid-hint")
		note(tool.TooDeep, "deep-nesting")
		note(gjson.Get(string(tool.InputSchema), "type").Str != "object", "odd-schema")
		names[tool.Name] = true
		tools = append(tools, tool)
	})
	return tools, quirks
}

// AddQuirks records oddities, keeping Quirks sorted and free of repeats.
func (m *Manifest) AddQuirks(quirks ...string) {
	m.Quirks = append(m.Quirks, quirks...)
	slices.Sort(m.Quirks)
	m.Quirks = slices.Compact(m.Quirks)
}

func syntaxError(file, doc string) error {
	if strings.TrimSpace(doc) == "" {
		return fmt.Errorf("%s: the file is empty; save the reply to tools/list in it", file)
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal([]byte(doc), new(json.RawMessage)); !errors.As(err, &syntax) {
		return fmt.Errorf("%s: not valid JSON; save the reply to tools/list again", file)
	}
	line, column := text.Position([]byte(doc), int(syntax.Offset)-1)
	return fmt.Errorf("%s:%d:%d: not valid JSON (%s); correct it there, or save the reply to tools/list again",
		file, line, column, text.Line(syntax.Error()))
}

func shapeError(file string, top map[string]gjson.Result) error {
	if message := member(top["error"], "message"); message.Exists() {
		return fmt.Errorf("%s: holds the error reply %q in place of a tool list; save a successful reply to tools/list",
			file, text.Clip(message.Str, 200))
	}
	if top["packages"].IsArray() || top["remotes"].IsArray() || top["mcpServers"].IsObject() {
		return fmt.Errorf("%s: no \"tools\" array; the file only says how to start servers, so import it and scan the corpus", file)
	}
	return fmt.Errorf(`%s: no "tools" array at the top or under "result"; a manifest is {"tools": [...]}, a reply to tools/list or an array of tools`, file)
}

// readCapture decodes everything but the tools, which are most of the file.
func (m *Manifest) readCapture(doc string, top map[string]gjson.Result) error {
	if version := top["format_version"].Int(); version > FormatVersion {
		return fmt.Errorf("capture format %d was %w", version, ErrNewerFormat)
	}
	if tools := top["tools"]; tools.Exists() {
		doc = doc[:tools.Index] + "[]" + doc[tools.Index+len(tools.Raw):]
	}
	if err := json.Unmarshal([]byte(doc), m); err != nil {
		return fmt.Errorf("damaged capture (%w); scan the server again", err)
	}
	known := []Status{OK, InstallFailed, LaunchFailed, NeedsConfig, Exited, Timeout, AuthRequired,
		Unreachable, HTTPError, ProtocolError, TooLarge, Blocked, Cancelled}
	if !slices.Contains(known, m.Status) {
		return fmt.Errorf("unknown status %q; scan the server again", text.Clip(string(m.Status), 40))
	}
	return nil
}

// Encode returns the capture file for m, with each tool's JSON untouched on a
// line of its own. Parse reads it back whole.
func (m *Manifest) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		FormatVersion int `json:"format_version"`
		*Manifest
	}{FormatVersion, m})
	if err != nil {
		return nil, fmt.Errorf("encode the capture of %q: %w", m.Server, err)
	}
	out.Truncate(out.Len() - len("}\n"))
	size := len(`,"tools":[` + "\n]}\n")
	for i := range m.Tools {
		size += len(",\n") + len(m.Tools[i].Raw)
	}
	out.Grow(size)
	out.WriteString(`,"tools":[`)
	for i, tool := range m.Tools {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteByte('\n')
		out.WriteString(string(tool.Raw))
	}
	out.WriteString("\n]}\n")
	return out.Bytes(), nil
}
