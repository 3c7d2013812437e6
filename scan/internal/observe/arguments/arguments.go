// Package arguments generates arguments for calling a tool, from its input schema. Many values
// are canaries: files, hosts and programs whose names contain a number, the token, that is
// unique to the call. Whatever later happens to a canary can therefore be traced to that call.
package arguments

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// MaxCalls is the maximum number of calls that are generated for one tool.
	MaxCalls = 24
	// maxBytes limits the size of one call's arguments.
	maxBytes = 8 << 10
	// maxChoices is how many values of one parameter are tried.
	maxChoices = 12
)

// For returns the arguments of the calls to try, starting with those most likely to reveal a
// side effect. There is always at least one. Each example is a JSON object whose members are
// added to the generated required arguments, or replace them.
//
// Setting every optional parameter at once often makes a call fail, so most calls differ from
// the minimal call in just one way.
func For(tool manifest.Tool, examples []string) []Template {
	doc := newDocument(string(tool.InputSchema))
	doc.extension, doc.fields = cmp.Or(extensionIn(tool.Name), extensionIn(tool.Description)), fieldsIn(tool.Description)
	plain, _ := build(doc, variation{})
	if len(plain) > maxBytes {
		plain = "{}"
	}
	var templates []Template
	for _, example := range examples {
		templates = append(templates, overlay(plain, fillMarkers(example)))
	}
	templates = append(templates, plain)
	limit := len(examples) + MaxCalls
	variations := vary(doc)
	for _, v := range variations[:min(len(variations), 4*MaxCalls)] {
		if t, _ := build(doc, v); len(templates) < limit && len(t) <= maxBytes && !slices.Contains(templates, t) {
			templates = append(templates, t)
		}
	}
	return templates
}

func overlay(base Template, example string) Template {
	var merged, given map[string]json.RawMessage
	if json.Unmarshal([]byte(base), &merged) != nil || json.Unmarshal([]byte(example), &given) != nil {
		return base
	}
	maps.Copy(merged, given)
	encoded, _ := json.Marshal(merged) // it was valid JSON a moment ago
	return Template(encoded)
}

// vary lists the variations to try. It interleaves the kinds of variation, so that a long list
// of one kind cannot use up all the calls.
func vary(doc *document) []variation {
	_, parameters := build(doc, variation{optional: everyOption})
	var required, optional, modes, switches, guesses []variation
	for _, form := range pathForms() {
		required = append(required, variation{paths: form})
	}
	for _, form := range []form{absoluteFile, webAddress, relativeFile, shellCommand, hostAndPort} {
		guesses = append(guesses, variation{words: form})
	}
	switches = append(switches, variation{optional: plainOptions})
	for _, p := range parameters {
		for _, form := range p.forms {
			optional = append(optional, variation{at: p.path, form: form})
		}
		if len(p.forms) > 0 {
			// Some tools also need at least one of their optional text parameters to be set.
			guesses = append(guesses, variation{at: p.path, form: p.forms[0], optional: plainOptions})
		}
		for choice := range min(p.choices, maxChoices) {
			if v := (variation{at: p.path, choice: choice}); p.mode {
				modes = append(modes, v)
			} else {
				switches = append(switches, v)
			}
		}
	}
	var all []variation
	kinds := [][]variation{optional, modes, required, switches, guesses}
	for i := range len(slices.Concat(kinds...)) {
		for _, kind := range kinds {
			if i < len(kind) {
				all = append(all, kind[i])
			}
		}
	}
	return all
}
