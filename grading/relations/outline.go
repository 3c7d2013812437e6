package relations

import (
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// An outline holds what is needed of a tool to find its relations. The words of its name are
// made singular.
type outline struct {
	*grading.Tool
	words []string
	// family is what precedes the verb, as "jira" does in jira_get_issue.
	family string
	// record is the kind of thing that the tool works on, such as "issue". It is nil if the
	// name does not say.
	record []string
	// finds is true if the tool lists or searches for such records, and creates if it makes
	// one. Either way, the tool returns their identifiers.
	finds, creates bool
	// plural is true if the name speaks of several records. adds is true if its verb is "add".
	plural, adds bool
	identifiers  []identifier
}

// identifier is a parameter whose value names a record that already exists.
type identifier struct {
	parameter, description string
	record                 []string
}

// A tool or parameter with a longer name is ignored, to bound the work for each one.
const maxNameBytes = 128

// outlines returns an outline of each tool. It skips a tool whose name is empty, too long or
// already used.
func outlines(s *grading.Server) []outline {
	tools := make([]outline, 0, len(s.Tools))
	seen := make(map[string]bool, len(s.Tools))
	for i := range s.Tools {
		t := &s.Tools[i]
		if t.Name == "" || len(t.Name) > maxNameBytes || seen[t.Name] {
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

// dropProductName stops a product's name, such as the "git" of git_add and git_show, from
// being taken for a kind of record. A word that starts most of the server's tool names counts
// as a record only if some tool lists such records.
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
	// Skip any further verbs, as in create_or_update_file.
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

// readIdentifiers finds the parameters that identify an existing record. An optional parameter
// counts only if the schema marks no parameter as required and the parameter identifies the
// tool's own kind of record.
func (o *outline) readIdentifiers() {
	parameters := o.Parameters()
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
			// In a tool that creates a record, such a parameter usually names the new record,
			// so it is not a prerequisite. The exception is a tool like add_member, which
			// takes the id of an existing member and creates none.
			if chosen || !o.adds {
				continue
			}
			o.creates = false
		}
		o.identifiers = append(o.identifiers, identifier{p.Path, p.Description, record})
	}
}

// recordOf returns the kind of record that a parameter identifies, or nil. chosen is true if
// the identifier is one that a person picks, such as a name, and not a generated id.
func (o *outline) recordOf(p manifest.Parameter) (record []string, chosen bool) {
	isFreeValue := len(p.Enum) == 0 && p.Default == "" && p.Type != "boolean" && p.Type != "object"
	if p.Path != p.Name || len(p.Name) > maxNameBytes || !isFreeValue {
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
	// In a tool such as list_comments or update_labels, a bare "id" identifies the parent of
	// the comments or labels, whose kind is unknown.
	if chosen || o.finds || o.creates || o.plural && !strings.HasSuffix(p.Name, "s") {
		return nil, chosen
	}
	return o.record, chosen
}

func key(words []string) string { return strings.Join(words, "") }

func endsWith(words, end []string) bool {
	return len(words) >= len(end) && slices.Equal(words[len(words)-len(end):], end)
}
