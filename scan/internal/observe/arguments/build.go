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

// These limit the work of building one call's arguments, because references let a small schema
// describe an infinite value.
const (
	maxDepth      = 12
	maxSteps      = 5000
	optionalDepth = 3
	maxItems      = 8
)

// A variation says how a call differs from the minimal call, which sets only the required
// parameters.
type variation struct {
	// at is the path of one parameter to set, even if it is optional. If form is set, the
	// parameter gets a string of that form. Otherwise it gets the enum value or alternative at
	// index choice.
	at     string
	form   form
	choice int
	// paths is the form to use for every path parameter. words is the form to use for every
	// string parameter whose purpose is unknown.
	paths, words form
	optional     options
}

// options says which optional parameters to set.
type options int

const (
	noOptions options = iota
	// plainOptions sets the optional top-level text parameters. A tool that updates something
	// often needs at least one of them.
	plainOptions
	everyOption
)

// A parameter is a place in the arguments, with the ways in which it can vary.
type parameter struct {
	path    string
	forms   []form
	choices int
	// mode is true if the parameter's name suggests that it selects what the tool does, as
	// "action" does.
	mode bool
}

// A place is a position within the arguments. Its name is that of the nearest enclosing
// property.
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

// resolve merges a schema with the target of its $ref, its allOf parts, and one branch of its
// anyOf or oneOf.
func (b *builder) resolve(s *schema, p place, hops int) schema {
	if s == nil || hops > maxDepth || b.steps > maxSteps {
		return schema{}
	}
	b.steps += 1 + (len(s.Properties)+len(s.Required)+len(s.AllOf)+len(s.AnyOf)+len(s.OneOf))/8
	resolved := *s
	parts := append([]*schema{b.doc.target(s.Ref)}, s.AllOf...)
	if branches := s.alternatives(); len(branches) > 0 {
		parts = append(parts, branches[b.choose(p, len(branches), p.depth == 0 || namesMode(p.name))])
	}
	for _, part := range parts {
		if part != nil && b.steps <= maxSteps {
			resolved.absorb(b.resolve(part, p, hops+1))
		}
	}
	return resolved
}

// choose records that a place has several possible values, and returns the index of the one
// that this call uses.
func (b *builder) choose(p place, choices int, mode bool) int {
	b.parameters = append(b.parameters, parameter{path: p.path, choices: choices, mode: mode})
	if b.at == p.path {
		return b.choice % choices
	}
	return 0
}

func (b *builder) value(s schema, p place) string {
	switch {
	case p.depth > maxDepth || b.steps > maxSteps:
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

// literal returns a JSON value as a string, and counts its length towards the limit on steps.
func (b *builder) literal(value []byte) string {
	b.steps += len(value) / 64
	return string(value)
}

func (b *builder) object(s schema, p place) string {
	names := slices.AppendSeq(slices.Clone(s.Required), maps.Keys(s.Properties))
	slices.Sort(names)
	var members []string
	for _, name := range slices.Compact(names) {
		if b.steps++; b.steps > maxSteps {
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
		schemas = slices.Repeat([]*schema{s.Items}, int(min(max(s.MinItems, 1), maxItems)))
	}
	var items []string
	for _, item := range schemas[:min(len(schemas), maxItems)] {
		inner := place{p.path + "[]/", p.name, p.depth + 1}
		resolved := b.resolve(item, inner, 0)
		resolved.Description = cmp.Or(resolved.Description, s.Description)
		items = append(items, b.value(b.guessItem(resolved, inner), inner))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// boolean returns false, unless this is the parameter being varied. It then returns the
// opposite of the parameter's default.
func (b *builder) boolean(s schema, p place) string {
	b.choose(p, 1, false)
	return strconv.FormatBool(b.at == p.path && string(s.Default) != "true")
}

// number returns a small number, so that the tool does not wait long or do much work. An
// identifier gets the call's unique token. If this call puts the token in a path or another
// chosen string instead, the identifier stays small, because a record with an id such as 1 is
// more likely to exist.
func (b *builder) number(s schema, name string) string {
	value := 1.0
	if given, err := strconv.ParseFloat(string(s.Default), 64); err == nil {
		value = given
	}
	switch {
	case namesIdentifier(name) && b.form == unvaried && b.paths == unvaried:
		value, _ = strconv.ParseFloat(tokenMarker, 64)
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
