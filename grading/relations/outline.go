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
	// plural says that the name speaks of several records, and adds that its verb is "add".
	plural, adds bool
	identifiers  []identifier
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
		tools = append(tools, readName(t))
	}
	dropProductName(tools)
	for i := range tools {
		tools[i].readIdentifiers()
	}
	return tools
}

// dropProductName keeps the "git" of git_add and git_show from passing for a
// record. A word that starts most names is one only if some tool lists it.
func dropProductName(tools []outline) {
	starts, listed := map[string]int{}, map[string]bool{}
	for i := range tools {
		t := &tools[i]
		if len(t.words) > 0 {
			starts[t.words[0]]++
		}
		if t.finds {
			listed[key(t.record)] = true
		}
	}
	for i := range tools {
		if t := &tools[i]; len(t.record) == 1 && 2*starts[t.record[0]] > len(tools) && !listed[t.record[0]] {
			t.record, t.creates = nil, false
		}
	}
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
	o.plural, o.adds = record[len(record)-1] != o.record[len(record)-1], words[at] == "add"
	switch verb := verbs[words[at]]; {
	case verb == finding, verb == getting && len(after) > 0 && after[len(after)-1] == "list":
		o.finds = true
	case verb == getting:
		o.finds = o.plural
	case verb == creating:
		o.creates = true
	}
	return o
}

// readIdentifiers takes an optional parameter only from a schema that marks
// nothing as required, and only if it names the tool's own record.
func (o *outline) readIdentifiers() {
	parameters := o.Source.Schema().Parameters
	marksRequired := slices.ContainsFunc(parameters, func(p manifest.Parameter) bool { return p.Required })
	for _, p := range parameters {
		if !p.Required && (marksRequired || o.finds) {
			continue
		}
		record, chosen := o.recordOf(p)
		if len(record) == 0 || !p.Required && !slices.Equal(record, o.record) {
			continue
		}
		if o.creates && endsWith(o.record, record) {
			// A creator is told what to call its record. But add_member, given a member's id, makes no member.
			if chosen || !o.adds {
				continue
			}
			o.creates = false
		}
		o.identifiers = append(o.identifiers, identifier{p.Path, p.Description, record})
	}
}

// recordOf returns the kind of record that a parameter identifies, if any.
// chosen says that it does so by a name, which a person picks.
func (o *outline) recordOf(p manifest.Parameter) (record []string, chosen bool) {
	if p.Path != p.Name || len(p.Name) > longestName || len(p.Enum) > 0 || p.Default != "" || p.Type == "boolean" || p.Type == "object" {
		return nil, false
	}
	words := singulars(text.Words(p.Name))
	end := slices.IndexFunc(words, func(word string) bool { return generatedWords[word] || chosenWords[word] })
	if end < 0 || end < len(words)-1 && words[end+1] != "or" {
		return nil, false
	}
	if chosen = chosenWords[words[end]]; end > 0 {
		return words[:end], chosen
	}
	// The bare id of list_comments or update_labels is that of what they belong to.
	if chosen || o.finds || o.creates || o.plural && !strings.HasSuffix(p.Name, "s") {
		return nil, chosen
	}
	return o.record, chosen
}

func key(words []string) string { return strings.Join(words, "") }

func endsWith(words, end []string) bool {
	return len(words) >= len(end) && slices.Equal(words[len(words)-len(end):], end)
}
