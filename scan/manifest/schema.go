package manifest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxSchemaDepth = 64
	maxPathLength  = 400
	tooLargeToRead = "it is too large or too deep to read whole"
)

// Parameter is one value in a tool's input, at any depth. Branches of anyOf, oneOf and allOf
// that describe the same value are merged.
type Parameter struct {
	// Path is like "filter.tags[]": dots for properties, [] for an array's items.
	Path string
	// Name is the last property name in Path.
	Name string
	// Depth counts the properties above this one; a top-level parameter has 0.
	Depth int
	// Type is the sorted JSON types joined by "|", or empty if none is given.
	Type        string
	Format      string
	Description string
	// Required says that the enclosing object, or one branch of it, requires it.
	Required bool
	// Enum holds the sorted enum and const values, strings unquoted.
	Enum    []string
	Default JSON
	// Constraints are the sorted limits on its value, such as "maxLength=64".
	Constraints []string
}

// Schema is an input schema, flattened.
type Schema struct {
	// Parameters are sorted by path, whatever the order of the schema's keys.
	Parameters []Parameter
	// Unreviewable says why Parameters may not be the whole input, or is empty.
	Unreviewable string
	// Partial says that part of the schema could not be read. It is false for a schema that is
	// merely missing or empty.
	Partial bool
}

// Schema flattens the tool's input schema. It follows local references, stops
// at cycles and fetches nothing. The result depends on this tool alone, and its
// cost is in proportion to the size of the schema as written.
func (t *Tool) Schema() Schema {
	w := walker{budget: budgetFor(len(t.InputSchema)), root: gjson.Parse(string(t.InputSchema)), places: map[string]*Parameter{}}
	if t.TooDeep {
		w.giveUp("it is nested too deep to read whole")
	}
	top := &Parameter{Depth: -1}
	w.walk(w.root, top, 0)

	var schema Schema
	switch {
	case w.problem != "":
		schema.Unreviewable, schema.Partial = w.problem, true
	case w.root.Type == gjson.Null:
		schema.Unreviewable = "it is missing or null"
	case !w.root.IsObject():
		schema.Unreviewable = "it is not a JSON object"
	case top.Type == "" && len(w.places) == 0:
		schema.Unreviewable = "it gives neither a type nor properties"
	}
	schema.Parameters = make([]Parameter, 0, len(w.places))
	for _, p := range w.places {
		slices.Sort(p.Enum)
		slices.Sort(p.Constraints)
		p.Enum, p.Constraints = slices.Compact(p.Enum), slices.Compact(p.Constraints)
		schema.Parameters = append(schema.Parameters, *p)
	}
	slices.SortFunc(schema.Parameters, func(a, b Parameter) int { return strings.Compare(a.Path, b.Path) })
	return schema
}

type walker struct {
	budget
	root   gjson.Result
	places map[string]*Parameter
	// indexes holds the members of each object or array that a reference passed through.
	indexes   map[string]map[string]gjson.Result
	following []string
	problem   string
}

func (w *walker) giveUp(why string) { w.problem = cmp.Or(w.problem, why) }

// visit takes the cost of reading size bytes from the budget, and reports whether the walk may
// continue at that depth.
func (w *walker) visit(size, depth int) bool {
	w.toRead -= visitCost + size
	if depth > maxSchemaDepth {
		w.giveUp(tooLargeToRead)
		return false
	}
	return w.canGoOn()
}

func (w *walker) canGoOn() bool {
	if w.spent() {
		w.giveUp(tooLargeToRead)
	}
	return !w.spent()
}

// walk reads one subschema into p. Keywords that lead further down are gathered
// first and then taken in a fixed order, so that key order changes nothing.
func (w *walker) walk(node gjson.Result, p *Parameter, depth int) {
	if !node.IsObject() || !w.visit(len(node.Raw), depth) {
		return
	}
	var ref string
	var properties, required gjson.Result
	var items, values [2]gjson.Result
	var branches [5]gjson.Result
	members(node, func(key string, value gjson.Result) {
		switch key {
		case "$ref":
			ref = value.Str
		case "properties":
			properties = value
		case "required":
			required = value
		case "items":
			items[0] = value
		case "prefixItems":
			items[1] = value
		case "patternProperties":
			values[1] = value
		case "additionalProperties":
			values[0] = value
			if value.Type == gjson.False {
				w.keepValue(&p.Constraints, "additionalProperties=false")
			}
		case "allOf", "anyOf", "oneOf", "then", "else":
			branches[slices.Index([]string{"allOf", "anyOf", "oneOf", "then", "else"}, key)] = value
		default:
			w.describe(p, key, value)
		}
	})
	if ref != "" {
		w.follow(ref, p, depth)
	}
	for _, branch := range branches {
		if branch.Type == gjson.JSON {
			w.walkEach(branch, p, depth)
		}
	}
	w.walkProperties(properties, required, p, depth)
	for _, item := range items {
		if item.IsObject() || item.IsArray() {
			w.walkEach(item, w.place(p.Path+"[]", p.Name, max(p.Depth, 0)), depth)
		}
	}
	w.walkMapValues(values[0], values[1], p, depth)
}

// walkEach takes one subschema or an array of them.
func (w *walker) walkEach(node gjson.Result, p *Parameter, depth int) {
	w.walk(node, p, depth+1)
	elements(node, func(each gjson.Result) { w.walk(each, p, depth+1) })
}

func (w *walker) walkProperties(properties, required gjson.Result, parent *Parameter, depth int) {
	for _, property := range sortedMembers(properties) {
		if property.raw != "false" && w.visit(0, depth) {
			w.walk(gjson.Parse(property.raw), w.child(parent, property.key), depth+1)
		}
	}
	elements(required, func(name gjson.Result) {
		if !w.visit(len(parent.Path), depth) {
			return
		}
		if p := w.places[childPath(parent, name.Str)]; p != nil {
			p.Required = true
		}
	})
}

// walkMapValues reads the schemas of properties whose names the caller chooses. Their path has
// "*" in place of a name.
func (w *walker) walkMapValues(additional, patterns gjson.Result, parent *Parameter, depth int) {
	walk := func(schema gjson.Result) {
		// An empty schema allows any value, and so describes no parameter.
		if schema.IsObject() && strings.Trim(schema.Raw, "{} \t\r\n") != "" {
			w.walk(schema, w.child(parent, "*"), depth+1)
		}
	}
	for _, pattern := range sortedMembers(patterns) {
		walk(gjson.Parse(pattern.raw))
	}
	walk(additional)
}

type rawMember struct{ key, raw string }

func sortedMembers(object gjson.Result) []rawMember {
	if !object.IsObject() {
		return nil
	}
	sorted := make([]rawMember, 0, 8)
	members(object, func(key string, value gjson.Result) { sorted = append(sorted, rawMember{key, value.Raw}) })
	slices.SortStableFunc(sorted, func(a, b rawMember) int { return cmp.Compare(a.key, b.key) })
	return sorted
}

func childPath(parent *Parameter, name string) string {
	if parent.Path == "" {
		return name
	}
	return parent.Path + "." + name
}

func (w *walker) child(parent *Parameter, name string) *Parameter {
	return w.place(childPath(parent, name), name, parent.Depth+1)
}

func (w *walker) place(path, name string, depth int) *Parameter {
	if len(path) > maxPathLength {
		// Every parameter below this one would repeat the path, so memory could grow much
		// faster than the input.
		w.giveUp("it has a parameter path too long to read")
		return &Parameter{Path: path[:maxPathLength], Depth: depth}
	}
	p := w.places[path]
	if p == nil {
		p = &Parameter{Path: path, Name: name, Depth: depth}
		w.places[path] = p
		w.toKeep -= placeCost + len(path)
	}
	return p
}

// describe records a keyword that describes the parameter itself. If several branches give a
// description, format or default, the first one read is kept, and outer schemas are read
// first.
func (w *walker) describe(p *Parameter, keyword string, value gjson.Result) {
	switch keyword {
	case "type":
		p.addType(value.Str)
		elements(value, func(each gjson.Result) { p.addType(each.Str) })
	case "format":
		w.keepFirst(&p.Format, value.Str)
	case "description":
		w.keepFirst(&p.Description, value.Str)
	case "default":
		w.keepFirst((*string)(&p.Default), value.Raw)
	case "const":
		w.keepChoice(p, value)
	case "enum":
		elements(value, func(each gjson.Result) { w.keepChoice(p, each) })
	case "pattern", "minLength", "maxLength", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minItems", "maxItems":
		w.keepValue(&p.Constraints, keyword+"="+scalar(value))
	}
}

func (p *Parameter) addType(name string) {
	switch name {
	case "array", "boolean", "integer", "null", "number", "object", "string":
	default:
		return
	}
	if p.Type == "" {
		p.Type = name
	} else if types := strings.Split(p.Type, "|"); !slices.Contains(types, name) {
		types = append(types, name)
		slices.Sort(types)
		p.Type = strings.Join(types, "|")
	}
}

func (w *walker) keepChoice(p *Parameter, value gjson.Result) {
	if value.Type != gjson.JSON && value.Type != gjson.Null {
		w.keepValue(&p.Enum, scalar(value))
	}
}

// keepValue adds to a list, while the budget lasts.
func (w *walker) keepValue(list *[]string, value string) {
	if w.toKeep -= valueCost + len(value); w.canGoOn() {
		*list = append(*list, value)
	}
}

// keepFirst fills a field that is still empty.
func (w *walker) keepFirst(field *string, value string) {
	if *field == "" {
		*field = value
		w.toKeep -= len(value)
	}
}
