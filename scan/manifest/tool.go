package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Tool is one entry of a tool list. Every field is read from Raw.
type Tool struct {
	Name string
	// Title is the tool's own title, else the one among its annotations.
	Title       string
	Description string
	Hints       Hints
	// InvalidHints describes each hint that was present but not a boolean, or
	// misspelt. Such a hint counts as absent.
	InvalidHints []string
	// InputSchema is empty if the tool has none. In a list that another program
	// saved, it may come from another key, such as input_schema.
	InputSchema JSON
	// Raw is the tool's JSON as the server sent it, without anything that was nested too deep.
	Raw JSON
	// TooDeep says that part of Raw was cut for its nesting.
	TooDeep bool
	// Line is the line of the tool's name in its file, or 0 if that is not known.
	Line int
	// ListLength is the number of tools in the tool's file, or 0 if it did not come from a
	// file.
	ListLength int
}

// NameMasked reports whether a credential was masked within the tool's name,
// so that Name is not what a host would call it by.
func (t *Tool) NameMasked() bool { return strings.Contains(t.Name, text.Mask) }

// Hints are a tool's annotations. Nil means absent, which is not false.
type Hints struct {
	ReadOnly    *bool `json:"readOnlyHint"`
	Destructive *bool `json:"destructiveHint"`
	Idempotent  *bool `json:"idempotentHint"`
	OpenWorld   *bool `json:"openWorldHint"`
}

// Effective are the values that a host acts on.
type Effective struct {
	ReadOnly    bool `json:"readOnlyHint"`
	Destructive bool `json:"destructiveHint"`
	Idempotent  bool `json:"idempotentHint"`
	OpenWorld   bool `json:"openWorldHint"`
}

// Effective fills in the specification's defaults. The destructive and
// idempotent hints mean nothing on a read-only tool, so such a tool is never
// destructive and always idempotent.
func (h Hints) Effective() Effective {
	or := func(hint *bool, fallback bool) bool {
		if hint == nil {
			return fallback
		}
		return *hint
	}
	readOnly := or(h.ReadOnly, false)
	return Effective{
		ReadOnly:    readOnly,
		Destructive: !readOnly && or(h.Destructive, true),
		Idempotent:  readOnly || or(h.Idempotent, false),
		OpenWorld:   or(h.OpenWorld, true),
	}
}

// parseTool reads one tool. It never fails, so that one bad tool does not lose the others. As
// in the hosts' own parsers, keys are case-sensitive and the last of a repeated key wins.
func parseTool(entry gjson.Result) (tool Tool, nameOffset int) {
	tool.Raw = JSON(entry.Raw)
	nameOffset = entry.Index
	var annotations, schema gjson.Result
	members(entry, func(key string, value gjson.Result) {
		switch key {
		case "name":
			tool.Name, nameOffset = scalar(value), value.Index
		case "title":
			tool.Title = value.Str
		case "description":
			tool.Description = value.Str
		case "inputSchema":
			schema = value
		case "annotations":
			annotations = value
		}
	})
	tool.InputSchema = JSON(schema.Raw)
	if inner, ok := schemaInText(schema); ok {
		tool.InputSchema = inner
	} else if schema.Type == gjson.Null {
		tool.InputSchema = cmp.Or(savedSchema(entry), tool.InputSchema)
	}
	// Python programs save every key in snake case, although they send it in camel case.
	tool.readAnnotations(annotations, !schema.Exists() && member(entry, "input_schema").Exists())
	return tool, nameOffset
}

var hintKeys = [...]string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"}

var snakeCaseHintKeys = [...]string{"read_only_hint", "destructive_hint", "idempotent_hint", "open_world_hint"}

func (t *Tool) readAnnotations(annotations gjson.Result, snakeCase bool) {
	if !annotations.IsObject() && annotations.Type != gjson.Null {
		t.InvalidHints = append(t.InvalidHints, "annotations is not an object")
	}
	slots := [...]**bool{&t.Hints.ReadOnly, &t.Hints.Destructive, &t.Hints.Idempotent, &t.Hints.OpenWorld}
	members(annotations, func(key string, value gjson.Result) {
		if key == "title" && t.Title == "" {
			t.Title = value.Str
		}
		bare := strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", "")
		for i, hint := range hintKeys {
			switch short := strings.TrimSuffix(hint, "Hint"); {
			case key == hint, snakeCase && key == snakeCaseHintKeys[i]:
				*slots[i] = nil
				if value.IsBool() {
					*slots[i] = new(value.Bool())
				} else if value.Type != gjson.Null {
					t.InvalidHints = append(t.InvalidHints, hint+" is not a boolean")
				}
			case key == short && member(value, "state").Exists():
				// An actlint capture writes each hint as an object with a state.
				if state := scalar(member(value, "state")); state == "true" || state == "false" {
					*slots[i] = new(state == "true")
				}
			case strings.EqualFold(bare, hint), strings.EqualFold(bare, short):
				t.InvalidHints = append(t.InvalidHints, key+" should be spelt "+hint)
			}
		}
	})
	slices.Sort(t.InvalidHints)
	t.InvalidHints = slices.Compact(t.InvalidHints)
}

// members visits an object's members in order, and nothing for any other value.
func members(object gjson.Result, visit func(key string, value gjson.Result)) {
	if object.IsObject() {
		object.ForEach(func(key, value gjson.Result) bool {
			visit(key.Str, value)
			return true
		})
	}
}

// elements visits an array's elements in order, and nothing for any other value.
func elements(array gjson.Result, visit func(value gjson.Result)) {
	if array.IsArray() {
		array.ForEach(func(_, value gjson.Result) bool {
			visit(value)
			return true
		})
	}
}

// member looks up a literal key; gjson's own Get would read it as a path.
func member(object gjson.Result, name string) (found gjson.Result) {
	members(object, func(key string, value gjson.Result) {
		if key == name {
			found = value
		}
	})
	return found
}

// scalar is the text of a string, number or boolean, and empty otherwise.
func scalar(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Number, gjson.True, gjson.False:
		return value.Raw
	default:
		return ""
	}
}
