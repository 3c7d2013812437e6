package doc

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// TOML parses a TOML file as it was saved.
func TOML(data []byte) (*Node, *Problem) {
	data = Clean(data)
	lines := indexLines(data)
	places, deepAt := outline(string(data))
	if deepAt >= 0 {
		return nil, tooDeep(lines.at(deepAt))
	}
	var root map[string]any
	if err := toml.Unmarshal(data, &root); err != nil {
		return nil, tomlError(err, data)
	}
	return tomlNode(root, places, lines), nil
}

func tomlNode(value any, at *place, lines lineIndex) *Node {
	n := &Node{Line: lines.at(at.start), Start: at.start, End: at.end}
	switch v := value.(type) {
	case string:
		n.Kind, n.Text = String, v
	case bool:
		n.Kind, n.Text = Bool, strconv.FormatBool(v)
	case int64:
		n.Kind, n.Text = Integer, strconv.FormatInt(v, 10)
	case float64:
		n.Kind, n.Text = Float, strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		n.Kind, n.Text = Time, zoneless(v).Format(time.RFC3339)
	case []any:
		n.Kind, n.Children = List, tomlItems(v, at, lines)
	case []map[string]any:
		n.Kind, n.Children = List, tomlItems(v, at, lines)
	case map[string]any:
		n.Kind = Table
		for key, field := range v {
			child := tomlNode(field, cmp.Or(at.fields[key], &place{start: at.start}), lines)
			child.Key = key
			n.Children = append(n.Children, child)
		}
		slices.SortFunc(n.Children, func(a, b *Node) int { return cmp.Or(a.Start-b.Start, cmp.Compare(a.Key, b.Key)) })
	}
	return n
}

func tomlItems[T any](values []T, at *place, lines lineIndex) []*Node {
	items := make([]*Node, len(values))
	for i, value := range values {
		where := &place{start: at.start}
		if i < len(at.items) {
			where = at.items[i]
		}
		items[i] = tomlNode(value, where, lines)
	}
	return items
}

// zoneless reads a date that has no zone as UTC. The library reads it in the machine's zone,
// which would make one corpus mean different things in different places.
func zoneless(t time.Time) time.Time {
	if strings.HasSuffix(t.Location().String(), "-local") {
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.UTC)
	}
	return t.UTC()
}

// tomlError rewords the library's error. It keeps the library's own message only if that
// cannot quote a value, which could be a secret.
func tomlError(err error, data []byte) *Problem {
	parse, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return &Problem{Line: 1, Message: "this is not TOML"}
	}
	lines := strings.Split(string(data), "\n")
	line := max(1, min(parse.Position.Line, len(lines)))
	message := parse.Message
	switch lower := strings.ToLower(message); {
	case strings.HasPrefix(lower, "expected") && pasteMark(lines[line-1]) != "":
		message = pasteMark(lines[line-1])
	case strings.Contains(lower, "escape"), strings.Contains(lower, "hexadecimal digits"):
		message = `a backslash in double quotes starts an escape; put Windows paths in single quotes, as in 'C:\tools'`
	case strings.HasPrefix(lower, "key '"), strings.Contains(lower, "not a table"):
	case strings.HasPrefix(lower, "expected value"), strings.HasPrefix(lower, "invalid"), strings.Contains(lower, "number"),
		strings.Contains(lower, "out of range"), strings.Contains(lower, "digit"):
		message = "expected a value; text needs quotes around it"
	default:
		message, _, _ = strings.Cut(message, ", but got")
	}
	return &Problem{Line: line, Message: text.Clip(text.Line(message), 200)}
}

// Quote spells s as a TOML string on one line, with nothing invisible in it.
func Quote(s string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case r < ' ' || text.Hidden(r):
			out.WriteString(escape(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String() + `"`
}
