// Package arguments makes up the calls of a tool from its input schema. The
// values are canaries: files, hosts and programs whose names hold the call's token.
package arguments

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	// Most is how many calls are made up for one tool.
	Most = 24
	// mostBytes bounds the arguments of a call.
	mostBytes = 8 << 10
	// mostChoices is how many values of one parameter are tried.
	mostChoices = 12
)

// For returns the calls to try, the most telling first, and always at least one.
// Each example is a JSON object, which is laid over the required arguments.
//
// Setting every option at once often breaks a call, so most calls differ from
// the plainest in one thing.
func For(tool manifest.Tool, examples []string) []Template {
	doc := newDocument(string(tool.InputSchema))
	plain, _ := build(doc, variation{})
	if len(plain) > mostBytes {
		plain = "{}"
	}
	var templates []Template
	for _, example := range examples {
		templates = append(templates, overlay(plain, fillMarkers(example)))
	}
	templates = append(templates, plain)
	most := len(examples) + Most
	variations := vary(doc)
	for _, v := range variations[:min(len(variations), 4*Most)] {
		if t, _ := build(doc, v); len(templates) < most && len(t) <= mostBytes && !slices.Contains(templates, t) {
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

// vary takes turns between the kinds of variation, so that a long list of one
// kind cannot crowd out the others.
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
			// Some tools want one of several optional texts as well.
			guesses = append(guesses, variation{at: p.path, form: p.forms[0], optional: plainOptions})
		}
		for choice := range min(p.choices, mostChoices) {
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
