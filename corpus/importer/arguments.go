package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// words returns the command-line words for one of a registry's arguments.
func (f filler) words(a input) []string {
	value, needed := f.value(a, cmp.Or(a.Name, a.ValueHint))
	isSwitch := a.Format == "boolean" && a.Value == nil
	switch {
	case !needed:
		return nil
	case !a.isNamed():
		return slices.DeleteFunc([]string{value}, func(word string) bool { return word == "" })
	case isSwitch && value == "false" && a.Default != "":
		return nil
	case isSwitch, value == "", value == a.Name, a.isBareFlag() && !f.mentionsPort(a):
		return []string{a.Name}
	case strings.HasSuffix(a.Name, "="):
		return []string{a.flag() + value}
	}
	return []string{a.flag(), value}
}

// isNamed reports whether the argument is a flag. A leading dash is enough, since publishers
// often leave the type out.
func (v input) isNamed() bool {
	return v.Name != "" && (v.Type == "named" || strings.HasPrefix(v.Name, "-"))
}

// flag is the name of an argument that has a value, with the dashes that publishers often leave out.
func (v input) flag() string {
	switch {
	case strings.HasPrefix(v.Name, "-"):
		return v.Name
	case len(v.Name) == 1:
		return "-" + v.Name
	}
	return "--" + v.Name
}

// givesValue reports whether the listing has a fixed or suggested value for the input.
func (v input) givesValue() bool { return v.Value != nil || v.Default != "" || len(v.Choices) > 0 }

// valueNouns are the last words of flags that take a value, such as --project-id.
const valueNouns = "URL URI ENDPOINT HOST PORT DOMAIN DSN DB DATABASE PATH PATHS DIR DIRS DIRECTORY DIRECTORIES FOLDER ROOT FILE CONFIG " +
	"ID REF NAME USER USERNAME EMAIL ACCOUNT ORG ORGANIZATION PROJECT WORKSPACE REPO REPOSITORY REGION BUCKET MODEL"

// isBareFlag reports whether nothing in the listing suggests that a named argument
// takes a value. A made-up value after a flag such as --stdio stops the server.
func (v input) isBareFlag() bool {
	describesValue := v.givesValue() || v.Format != "" || v.ValueHint != "" || v.Example != ""
	name := vars.Name(v.Name)
	namesValue := secret.Named(v.Name) || text.OneOf(name[strings.LastIndex(name, "_")+1:], valueNouns)
	return !describesValue && !namesValue && !v.Secret && !strings.HasSuffix(v.Name, "=")
}
