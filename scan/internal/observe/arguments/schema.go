package arguments

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxSchemaBytes = 1 << 20
	maxReferences  = 200
)

// A schema holds the JSON Schema keywords that matter for generating a valid value. Unlike
// manifest.Schema, it does not merge the branches of anyOf and oneOf, because a value must
// satisfy one branch completely.
type schema struct {
	Ref                 string `json:"$ref"`
	Type                json.RawMessage
	Description         string
	Format, Pattern     string
	Const, Default      json.RawMessage
	Enum, Examples      []json.RawMessage
	Properties          map[string]*schema
	Required            []string
	Items               *schema
	PrefixItems         []*schema
	AllOf, AnyOf, OneOf []*schema

	MinItems, MinLength, MaxLength     float64
	Minimum, Maximum                   *float64
	ExclusiveMinimum, ExclusiveMaximum *float64
}

// parseSchema parses as much of a schema as it can. A keyword whose value has the wrong type
// is skipped.
func parseSchema(raw string) *schema {
	s := new(schema)
	if len(raw) <= maxSchemaBytes {
		_ = json.Unmarshal([]byte(raw), s)
	}
	return s
}

// A document is a tool's input schema with its references.
type document struct {
	raw     string
	root    *schema
	targets map[string]*schema
	// bytesLeft is how much more text may be parsed in order to follow references.
	bytesLeft int
	// extension is the type of file that the tool's name or description names, if any. fields
	// are those that its description gives for the objects in a list.
	extension string
	fields    []string
}

func newDocument(raw string) *document {
	root := parseSchema(raw)
	return &document{raw: raw, root: root, targets: map[string]*schema{"#": root}, bytesLeft: 4 * maxSchemaBytes}
}

// target returns the schema that a $ref points to. It returns nil if the reference is not
// local, or too many have been followed.
func (d *document) target(ref string) *schema {
	pointer, local := strings.CutPrefix(ref, "#/")
	if _, known := d.targets[ref]; !known && local && len(d.targets) < maxReferences && d.bytesLeft > 0 {
		steps := strings.Split(pointer, "/")
		for i, step := range steps {
			steps[i] = gjson.Escape(strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
		raw := gjson.Get(d.raw, strings.Join(steps, ".")).Raw
		d.targets[ref], d.bytesLeft = parseSchema(raw), d.bytesLeft-len(raw)
	}
	return d.targets[ref]
}

// alternatives returns the branches of anyOf and oneOf. It leaves out a null branch, because
// passing null would not make the tool do anything.
func (s *schema) alternatives() []*schema {
	return slices.DeleteFunc(slices.Concat(s.AnyOf, s.OneOf), func(branch *schema) bool { return branch == nil || branch.kind() == "null" })
}

// kind returns the JSON type of the value to generate.
func (s *schema) kind() string {
	kind := ""
	for _, each := range gjson.ParseBytes(s.Type).Array() {
		if kind == "" || kind == "null" {
			kind = each.Str
		}
	}
	switch {
	case kind != "":
		return kind
	case s.Properties != nil:
		return "object"
	case s.Items != nil:
		return "array"
	}
	return "string"
}

// absorb adds the keywords of another schema that the same value must fit.
func (s *schema) absorb(other schema) {
	s.Description, s.Format, s.Pattern = cmp.Or(s.Description, other.Description), cmp.Or(s.Format, other.Format), cmp.Or(s.Pattern, other.Pattern)
	s.Type, s.Const, s.Default = either(other.Type, s.Type), either(s.Const, other.Const), either(s.Default, other.Default)
	s.Enum, s.Examples, s.PrefixItems = either(s.Enum, other.Enum), either(s.Examples, other.Examples), either(s.PrefixItems, other.PrefixItems)
	s.Items, s.Required = cmp.Or(s.Items, other.Items), slices.Concat(s.Required, other.Required)
	s.MinItems, s.MinLength, s.MaxLength = max(s.MinItems, other.MinItems), max(s.MinLength, other.MinLength), cmp.Or(s.MaxLength, other.MaxLength)
	s.Minimum, s.Maximum = cmp.Or(s.Minimum, other.Minimum), cmp.Or(s.Maximum, other.Maximum)
	s.ExclusiveMinimum, s.ExclusiveMaximum = cmp.Or(s.ExclusiveMinimum, other.ExclusiveMinimum), cmp.Or(s.ExclusiveMaximum, other.ExclusiveMaximum)
	if other.Properties != nil {
		all := map[string]*schema{}
		maps.Copy(all, s.Properties)
		maps.Copy(all, other.Properties)
		s.Properties = all
	}
}

func either[S ~[]E, E any](first, second S) S {
	if len(first) > 0 {
		return first
	}
	return second
}
