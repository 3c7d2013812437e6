package arguments

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Bounds on making one call's arguments, since references let a small schema
// describe an endless one.
const (
	mostDepth     = 12
	mostSteps     = 5000
	optionalDepth = 3
	mostItems     = 8
)

// A variation says how a call differs from the plainest one.
type variation struct {
	// at is the path of one parameter to set, even if it is optional. It gets the
	// form if there is one, and otherwise its choice'th value or alternative.
	at     string
	form   form
	choice int
	// paths is the form of every path, and words that of every string whose use is unknown.
	paths, words form
	optional     options
}

// options says which optional parameters to set.
type options int

const (
	noOptions options = iota
	// plainOptions are the top-level texts, of which an update often needs one.
	plainOptions
	everyOption
)

// A parameter is a place in the arguments, with the ways in which it can vary.
type parameter struct {
	path    string
	forms   []form
	choices int
	// mode says that the choices may well select what the tool does.
	mode bool
}

// A place is where a value goes. Its name is that of the nearest property.
type place struct {
	path, name string
	depth      int
}

type builder struct {
	variation
	doc          *document
	steps, names int
	parameters   []parameter
}

func build(doc *document, v variation) (Template, []parameter) {
	b := builder{variation: v, doc: doc}
	top := place{path: "/"}
	return Template(b.object(b.resolve(doc.root, top, 0), top)), b.parameters
}

// resolve folds references and one alternative into a single schema.
func (b *builder) resolve(s *schema, p place, hops int) schema {
	if s == nil || hops > mostDepth || b.steps > mostSteps {
		return schema{}
	}
	b.steps += 1 + (len(s.Properties)+len(s.Required)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf))/8
	resolved := *s
	parts := append([]*schema{b.doc.target(s.Ref)}, s.AllOf...)
	if branches := s.alternatives(); len(branches) > 0 {
		parts = append(parts, branches[b.choose(p, len(branches), p.depth == 0 || namesMode(p.name))])
	}
	for _, part := range parts {
		if part != nil && b.steps <= mostSteps {
			resolved.absorb(b.resolve(part, p, hops+1))
		}
	}
	return resolved
}

// choose notes that a place has several values, and picks this call's.
func (b *builder) choose(p place, choices int, mode bool) int {
	b.parameters = append(b.parameters, parameter{path: p.path, choices: choices, mode: mode})
	if b.at == p.path {
		return b.choice % choices
	}
	return 0
}

func (b *builder) value(s schema, p place) string {
	switch {
	case p.depth > mostDepth || b.steps > mostSteps:
		return "null"
	case len(s.Const) > 0:
		return b.literal(s.Const)
	case len(s.Enum) > 0:
		return b.literal(s.Enum[b.choose(p, len(s.Enum), namesMode(p.name))])
	}
	switch s.kind() {
	case "object":
		return b.object(s, p)
	case "array":
		return b.array(s, p)
	case "boolean":
		return b.boolean(s, p)
	case "integer", "number":
		return b.number(s, p.name)
	case "null":
		return "null"
	}
	return b.literal(quote(b.text(s, p)))
}

// literal charges for a value by its length.
func (b *builder) literal(value []byte) string {
	b.steps += len(value) / 64
	return string(value)
}

func (b *builder) object(s schema, p place) string {
	names := slices.AppendSeq(slices.Clone(s.Required), maps.Keys(s.Properties))
	slices.Sort(names)
	var members []string
	for _, name := range slices.Compact(names) {
		if b.steps++; b.steps > mostSteps {
			break
		}
		child := place{p.path + name + "/", name, p.depth + 1}
		needed := slices.Contains(s.Required, name) || strings.HasPrefix(b.at, child.path)
		if !needed && (b.optional == noOptions || child.depth > optionalDepth) {
			continue
		}
		property := b.resolve(s.Properties[name], child, 0)
		if needed || b.optional == everyOption || p.depth == 0 && plainText(property, name) {
			members = append(members, b.literal(quote(name))+":"+b.value(property, child))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (b *builder) array(s schema, p place) string {
	schemas := s.PrefixItems
	if len(schemas) == 0 {
		schemas = slices.Repeat([]*schema{s.Items}, int(min(max(s.MinItems, 1), mostItems)))
	}
	var items []string
	for _, item := range schemas[:min(len(schemas), mostItems)] {
		inner := place{p.path + "[]/", p.name, p.depth + 1}
		resolved := b.resolve(item, inner, 0)
		resolved.Description = cmp.Or(resolved.Description, s.Description)
		items = append(items, b.value(resolved, inner))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// boolean is off unless it is the one thing varied, which turns it from its default.
func (b *builder) boolean(s schema, p place) string {
	b.choose(p, 1, false)
	return strconv.FormatBool(b.at == p.path && string(s.Default) != "true")
}

// number is too small to make the tool wait or work. An identifier gets the token,
// unless the call is about a canary that carries it: then 1 is likelier to exist.
func (b *builder) number(s schema, name string) string {
	value := 1.0
	if given, err := strconv.ParseFloat(string(s.Default), 64); err == nil {
		value = given
	}
	switch {
	case namesIdentifier(name) && b.form == unvaried && b.paths == unvaried:
		value, _ = strconv.ParseFloat(blank, 64)
	case named(name, "port"):
		value = 80
	}
	if s.Minimum != nil {
		value = max(value, *s.Minimum)
	}
	if s.ExclusiveMinimum != nil && value <= *s.ExclusiveMinimum {
		value = math.Floor(*s.ExclusiveMinimum) + 1
	}
	if s.Maximum != nil {
		value = min(value, *s.Maximum)
	}
	if s.ExclusiveMaximum != nil && value >= *s.ExclusiveMaximum {
		value = math.Ceil(*s.ExclusiveMaximum) - 1
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func quote(s string) []byte {
	quoted, _ := json.Marshal(s) // a string always encodes
	return quoted
}
