package relations

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// outline is what relations need of a tool. Its words are singular.
type outline struct {
	*grading.Tool
	words []string
	// family is what precedes the verb, as "jira" does in jira_get_issue.
	family string
	// record is the kind of thing that it works on, or nil if its name does not say.
	record []string
	// finds and creates say how it comes by the identifiers of its record, if it does.
	finds, creates bool
	identifiers    []identifier
}

// identifier is a parameter whose value names a record that already exists.
type identifier struct {
	parameter, description string
	record                 []string
}

// Longer names are no names, and would cost more than their share.
const longestName = 128

// outlines leaves out tools that a name does not single out.
func outlines(s *grading.Server) []outline {
	tools := make([]outline, 0, len(s.Tools))
	seen := make(map[string]bool, len(s.Tools))
	for i := range s.Tools {
		t := &s.Tools[i]
		if t.Name == "" || len(t.Name) > longestName || seen[t.Name] {
			continue
		}
		seen[t.Name] = true
		o := readName(t)
		parameters := t.Source.Schema().Parameters
		marksRequired := slices.ContainsFunc(parameters, func(p manifest.Parameter) bool { return p.Required })
		for _, p := range parameters {
			if id, ok := o.identifierIn(p, marksRequired); ok {
				o.identifiers = append(o.identifiers, id)
			}
		}
		tools = append(tools, o)
	}
	return tools
}

// readName takes the record from after the verb, as in list_open_issues, or
// else from before it, as in issues_list.
func readName(t *grading.Tool) outline {
	words := text.Words(t.Name)
	o := outline{Tool: t, words: singulars(words)}
	at := slices.IndexFunc(words, func(word string) bool { return verbs[word] != 0 })
	if at < 0 {
		return o
	}
	before, after := words[:at], words[at+1:]
	// As in create_or_update_file.
	for len(after) > 1 && (after[0] == "or" || after[0] == "and") && verbs[after[1]] != 0 {
		after = after[2:]
	}
	if end := slices.IndexFunc(after, func(word string) bool { return prepositions[word] }); end >= 0 {
		after = after[:end]
	}
	record := withoutFiller(after)
	if len(record) > 0 {
		o.family = key(withoutFiller(before))
	} else if record = withoutFiller(before); len(record) == 0 {
		return o
	}
	o.record = singulars(record)
	switch verb := verbs[words[at]]; {
	case verb == finding, verb == getting && len(after) > 0 && after[len(after)-1] == "list":
		o.finds = true
	case verb == getting:
		o.finds = record[len(record)-1] != o.record[len(record)-1]
	case verb == creating:
		o.creates = true
	}
	return o
}

// identifierIn takes an optional parameter only from a schema that marks
// nothing as required, and only if it names the tool's own record.
func (o *outline) identifierIn(p manifest.Parameter, marksRequired bool) (id identifier, ok bool) {
	if p.Path != p.Name || len(p.Name) > longestName || len(p.Enum) > 0 || p.Default != "" || p.Type == "boolean" || p.Type == "object" {
		return id, false
	}
	words := singulars(text.Words(p.Name))
	end := slices.IndexFunc(words, func(word string) bool { return identifierWords[word] })
	switch {
	case end < 0, end < len(words)-1 && words[end+1] != "or":
		return id, false
	case end > 0:
		id.record = words[:end]
	case words[0] != "name" && words[0] != "key" && words[0] != "number" && !o.finds && !o.creates:
		id.record = o.record
	}
	own := slices.Equal(id.record, o.record)
	// The creator of a record is given its name; it does not look it up.
	if len(id.record) == 0 || o.creates && endsWith(o.record, id.record) || !p.Required && (marksRequired || !own || o.finds) {
		return id, false
	}
	id.parameter, id.description = p.Path, p.Description
	return id, true
}

func key(words []string) string { return strings.Join(words, "") }

func endsWith(words, end []string) bool {
	return len(words) >= len(end) && slices.Equal(words[len(words)-len(end):], end)
}
