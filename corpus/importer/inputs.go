package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/internal/secret"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	placeholder    = "placeholder"
	placeholderURL = "https://placeholder.invalid"
	portMark       = "{port}"
)

// An input is an argument, a variable or a header in a registry's listing, or a {name} inside
// the value of one of those.
type input struct {
	Type      string           `json:"type"`
	Name      string           `json:"name"`
	ValueHint string           `json:"valueHint"`
	Example   scalar           `json:"placeholder"`
	Value     *string          `json:"value"`
	Default   scalar           `json:"default"`
	Choices   []scalar         `json:"choices"`
	Format    string           `json:"format"`
	Required  bool             `json:"isRequired"`
	Secret    bool             `json:"isSecret"`
	Variables map[string]input `json:"variables"`
}

var templateName = text.LazyRegexp(`\$?\{[A-Za-z_][\w.-]*\}`)

// A filler chooses the values of one package's or remote's inputs.
type filler struct {
	// transport is the transport that the listing says the server uses. The chosen values must
	// not select another.
	transport string
	// port and host name the inputs that set where the server listens, which the scanner decides.
	port, host string
}

// value returns the publisher's value for an input, or a placeholder if there is none or it is
// a secret. The second result says whether a launch needs the input at all.
func (f filler) value(v input, name string) (value string, needed bool) {
	confidential := v.Secret || secret.Named(name) && v.Format != "boolean" && len(v.Choices) == 0
	switch {
	case v.answersTo(f.port, name):
		return portMark, true
	case v.answersTo(f.host, name):
		return "127.0.0.1", true
	case v.Value != nil && f.isTemplate(v):
		value, needed = f.substitute(*v.Value, v.Variables)
		needed = needed || v.Required
	case confidential:
		return v.madeUp(name), v.Required
	case v.Value != nil:
		value, needed = *v.Value, true
	default:
		if value = f.suggestion(v); value == "" {
			return v.madeUp(name), v.Required
		}
		needed = v.Required || v.Default != ""
	}
	// A publisher may have left a real key in the value, and we must not use it.
	return secret.Text(value, func(_, _ string) string { return placeholder }), needed
}

// answersTo reports whether a {variable} in the server's URL refers to this input, which is
// listed under name.
func (v input) answersTo(variable, name string) bool {
	return variable != "" && (strings.TrimLeft(name, "-") == strings.TrimLeft(variable, "-") || v.ValueHint == variable)
}

// isCredential reports whether a header is declared secret, or is required and named like a secret.
func (v input) isCredential() bool {
	hasSecretPart := slices.ContainsFunc(slices.Collect(maps.Values(v.Variables)), func(part input) bool { return part.Secret })
	return v.Secret || hasSecretPart || v.Required && secret.Named(v.Name)
}

// isTemplate reports whether an input's value has variables to fill in. A value such as
// "Bearer {key}" counts even if its variable is not declared, which is common.
func (f filler) isTemplate(v input) bool {
	return len(v.Variables) > 0 || slices.ContainsFunc(templateName().FindAllString(*v.Value, -1), func(name string) bool { return name[0] == '{' })
}

// suggestion returns the choice that names the listed transport, or else the default, or else
// the first choice. It is empty if none of them can be used.
func (f filler) suggestion(v input) string {
	if slices.Contains(v.Choices, scalar(f.transport)) {
		return f.transport
	}
	value := string(v.Default)
	if value == "" && len(v.Choices) > 0 {
		value = string(v.Choices[0])
	}
	// An absolute path on the publisher's machine does not exist in the sandbox, and a listing
	// may not read the user's variables.
	if v.Format == "filepath" && strings.IndexAny(value, "/~") == 0 || strings.Contains(value, "${") {
		return ""
	}
	return value
}

// substitute fills in a template, and reports whether any of its variables is needed.
func (f filler) substitute(template string, variables map[string]input) (filled string, needed bool) {
	filled = templateName().ReplaceAllStringFunc(template, func(written string) string {
		name := strings.Trim(written, "${}")
		v, declared := variables[name]
		if written[0] == '$' && !declared {
			return written
		}
		value, wanted := f.value(v, name)
		needed = needed || wanted
		return value
	})
	return filled, needed
}

// suggested reports whether the publisher gives a value for each variable in a template.
func (f filler) suggested(template string, variables map[string]input) bool {
	return !slices.ContainsFunc(templateName().FindAllString(template, -1), func(written string) bool {
		v := variables[strings.Trim(written, "${}")]
		return v.Secret || v.Value == nil && f.suggestion(v) == ""
	})
}

// mentionsPort reports whether the input, or a variable in it, sets the port.
func (f filler) mentionsPort(v input) bool {
	return v.answersTo(f.port, v.Name) || slices.ContainsFunc(slices.Collect(maps.Keys(v.Variables)), func(name string) bool {
		return v.Variables[name].answersTo(f.port, name)
	})
}

// madeUp returns a placeholder of the shape that the input's format or name suggests.
func (v input) madeUp(name string) string {
	upper := vars.Name(name)
	switch {
	case v.Format == "number":
		return "1"
	case v.Format == "boolean":
		return "false"
	case v.Format == "filepath":
		return "."
	case upper == "AUTHORIZATION":
		return "Bearer " + placeholder
	case slices.ContainsFunc([]string{"URL", "URI", "ENDPOINT"}, func(suffix string) bool { return strings.HasSuffix(upper, suffix) }):
		return placeholderURL
	}
	return placeholder
}

// A scalar is text that publishers also write as a JSON number or boolean.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if value := gjson.ParseBytes(data); value.Type != gjson.JSON {
		*s = scalar(value.String())
	}
	return nil
}
