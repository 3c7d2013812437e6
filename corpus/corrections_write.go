package corpus

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// CorrectionEdit is a correction to write into a corpus file.
type CorrectionEdit struct {
	Options
	Correction facts.Correction
	// Replaces is the correction to write over. If it is nil or not in the file,
	// that is the one of the same finding and tool content, if there is one.
	Replaces *facts.Correction
}

// SetCorrection returns the content of the corpus file at path with the edit
// made. Comments, layout and line endings stay as they are; the result is UTF-8.
func SetCorrection(path string, data []byte, edit CorrectionEdit) ([]byte, error) {
	c, o := edit.Correction, edit.Options
	before, err := Parse(path, data, o)
	if err != nil {
		return nil, err
	}
	// A corpus that loads has an entry for each of its tables, in order.
	at := slices.IndexFunc(before.Entries, func(e Entry) bool { return e.Name == c.Server })
	if at < 0 {
		return nil, fmt.Errorf("%s has no server named %q; name the corpus that has it with --corpus", path, c.Server)
	}
	root, _ := doc.TOML(data) // It has just been parsed.
	edited := []byte(tomlText(doc.Clean(data)).withCorrection(root.Get("server").Items()[at], edit))
	after, err := Parse(path, edited, o)
	if err != nil {
		return nil, fmt.Errorf("%w\nthe corpus would not load with the correction, so it was left as it is", err)
	} else if after.Hash != before.Hash || !slices.Contains(after.Corrections, c) {
		return nil, fmt.Errorf("%s: the correction cannot be placed in the entry of %q; write that entry as a [[server]] table", path, c.Server)
	}
	if bytes.Contains(text.Decode(data), []byte("\r\n")) {
		edited = bytes.ReplaceAll(edited, []byte("\n"), []byte("\r\n"))
	}
	if mark := []byte("\ufeff"); bytes.HasPrefix(data, mark) {
		edited = append(mark, edited...)
	}
	return edited, nil
}

// correctionValues spells each key that c has a value for.
func correctionValues(c facts.Correction) map[string]string {
	values := map[string]string{}
	for key, value := range map[string]string{
		"tool": c.Tool, "fingerprint": c.Fingerprint, "tool_hash": c.ToolHash, "decision": string(c.Decision),
		"effect": c.Effect, "reach": c.Reach, "reason": c.Reason, "reply": c.Reply,
	} {
		if value != "" {
			values[key] = doc.Quote(value)
		}
	}
	if !c.Expires.IsZero() {
		values["expires"] = strings.TrimSuffix(c.Expires.UTC().Format(time.RFC3339), "T00:00:00Z")
	}
	return values
}

func pairs(values map[string]string) (written []string) {
	for _, key := range correctionKeys() {
		if values[key] != "" {
			written = append(written, key+" = "+values[key])
		}
	}
	return written
}

// tomlText is a corpus file's text, to which the offsets of its nodes refer.
type tomlText string

func (s tomlText) replace(start, end int, with string) tomlText {
	return s[:start] + tomlText(with) + s[end:]
}

func (s tomlText) withCorrection(server *doc.Node, edit CorrectionEdit) tomlText {
	if !strings.HasSuffix(string(s), "\n") {
		s += "\n"
	}
	values, list := correctionValues(edit.Correction), server.Get("correction")
	inline := "{ " + strings.Join(pairs(values), ", ") + " }"
	if old := cmp.Or(findCorrection(list, edit.Replaces), findCorrection(list, &edit.Correction)); old != nil {
		if s[old.Start] == '{' {
			return s.replace(old.Start, old.End, inline)
		}
		return s.withValues(old, values)
	}
	// A list that is written as a value cannot be continued with a header.
	switch items := list.Items(); {
	case list != nil && len(items) == 0:
		return s.replace(list.Start+1, list.Start+1, inline)
	case list != nil && s[items[0].Start] == '{':
		return s.replace(lastEnd(items[len(items)-1]), lastEnd(items[len(items)-1]), ", "+inline)
	case s[server.Start] == '{':
		end := server.Get("name").End
		return s.replace(end, end, ", correction = ["+inline+"]")
	}
	end := s.afterComments(s.lineEnd(lastEnd(server)))
	return s.replace(end, end, "\n[[server.correction]]\n"+strings.Join(pairs(values), "\n")+"\n")
}

func findCorrection(list *doc.Node, c *facts.Correction) *doc.Node {
	for _, table := range list.Items() {
		value := func(key string) string { return strings.TrimSpace(table.Get(key).Scalar()) }
		if c != nil && value("fingerprint") == c.Fingerprint && value("tool_hash") == c.ToolHash {
			return table
		}
	}
	return nil
}

// withValues edits a table value by value, which keeps the comments in it. It
// works from the end, so that the offsets still to be used hold.
func (s tomlText) withValues(table *doc.Node, values map[string]string) tomlText {
	fields := table.Fields()
	end := s.lineEnd(lastEnd(table))
	for _, pair := range slices.Backward(pairs(values)) {
		if key, _, _ := strings.Cut(pair, " "); table.Get(key) == nil {
			s = s.replace(end, end, pair+"\n")
		}
	}
	for _, field := range slices.Backward(fields) {
		switch value := values[field.Key]; value {
		case doc.Quote(field.Text):
		case "":
			start, end := strings.LastIndexByte(string(s[:field.Start]), '\n')+1, s.lineEnd(field.End)
			s = s.replace(start, end, strings.TrimLeft(string(s[field.End:end]), " \t\n"))
		default:
			s = s.replace(field.Start, field.End, value)
		}
	}
	return s
}

// lastEnd is where the last thing written in a table or a list ends.
func lastEnd(n *doc.Node) int {
	end := n.End
	for _, child := range n.Children {
		end = max(end, lastEnd(child))
	}
	return end
}

func (s tomlText) lineEnd(offset int) int {
	return offset + strings.IndexByte(string(s[offset:]), '\n') + 1
}

// afterComments steps over the comments that close an entry, but not over those
// that run into the next table, which they introduce.
func (s tomlText) afterComments(offset int) int {
	end := offset
	for line := range strings.Lines(string(s[offset:])) {
		if trimmed := strings.TrimSpace(line); trimmed == "" {
			break
		} else if trimmed[0] != '#' {
			return offset
		}
		end += len(line)
	}
	return end
}
