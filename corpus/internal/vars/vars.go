// Package vars implements the corpus's ${NAME} and ${NAME:-default} syntax.
package vars

import (
	"errors"
	"strings"
	"unicode"
)

// Ref is one reference to a variable.
type Ref struct {
	Name       string
	Default    string
	HasDefault bool
}

// Expand replaces each reference in s with what resolve returns, and "$${" with "${".
func Expand(s string, resolve func(Ref) string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(s, "${")
		if !found {
			return out.String() + s, nil
		}
		if literal, escaped := strings.CutSuffix(before, "$"); escaped {
			out.WriteString(literal + "${")
			s = after
			continue
		}
		body, rest, closed := strings.Cut(after, "}")
		var ref Ref
		ref.Name, ref.Default, ref.HasDefault = strings.Cut(body, ":-")
		switch {
		case !closed:
			return "", errors.New(`"${" is not closed; write ${NAME}, or "$${" for the characters themselves`)
		case !ValidName(ref.Name):
			return "", errors.New(`a variable is written ${NAME} or ${NAME:-default}; write "$${" for the characters themselves`)
		case strings.Contains(ref.Default, "${"):
			return "", errors.New("a variable's default cannot hold another variable; use one of the two")
		}
		out.WriteString(before + resolve(ref))
		s = rest
	}
}

// Refs lists the references in s, up to any that is malformed.
func Refs(s string) []Ref {
	var refs []Ref
	_, _ = Expand(s, func(ref Ref) string {
		refs = append(refs, ref)
		return ""
	})
	return refs
}

// Check returns the error that Expand would return for s.
func Check(s string) error {
	_, err := Expand(s, func(Ref) string { return "" })
	return err
}

// EscapeAll applies Escape to each item of a list.
func EscapeAll(list []string) (escaped []string) {
	for _, s := range list {
		escaped = append(escaped, Escape(s))
	}
	return escaped
}

// Escape returns text that expands to s and names no variable.
func Escape(s string) string { return strings.ReplaceAll(s, "${", "$${") }

// ValidName reports whether name can stand in a reference.
func ValidName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, notInName)
}

// Name makes a valid, upper-case variable name out of words.
func Name(words ...string) string {
	name := strings.ToUpper(strings.Join(strings.FieldsFunc(strings.Join(words, " "), notInName), "_"))
	if !ValidName(name) {
		return "MCP_" + name
	}
	return name
}

func notInName(r rune) bool {
	return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}
