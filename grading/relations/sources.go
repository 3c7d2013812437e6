package relations

import (
	"slices"
	"strings"
	"unicode"
)

// sources indexes the tools that can supply identifiers. Each list has a bounded length, and
// has the tools that find records before those that create them.
type sources struct {
	byName map[string]*outline
	// byRecord is keyed by the kind of record, byFamily by the name's prefix (such as "jira")
	// and the kind, and byLastWord by the last word of the kind.
	byRecord, byFamily, byLastWord map[string][]*outline
}

func indexSources(tools []outline) sources {
	s := sources{map[string]*outline{}, map[string][]*outline{}, map[string][]*outline{}, map[string][]*outline{}}
	add := func(index map[string][]*outline, under string, t *outline) {
		if len(index[under]) < 4*maxSources {
			index[under] = append(index[under], t)
		}
	}
	for _, finders := range []bool{true, false} {
		for i := range tools {
			t := &tools[i]
			s.byName[t.Name] = t
			if finders && t.finds || !finders && t.creates {
				add(s.byRecord, key(t.record), t)
				add(s.byFamily, t.family+"/"+key(t.record), t)
				add(s.byLastWord, t.record[len(t.record)-1], t)
			}
		}
	}
	return s
}

// find returns the tools that can supply id, an identifier that another tool (user) takes.
// These are the tools that the parameter's description names, and the tools whose kind of
// record matches best.
func (s sources) find(user *outline, id identifier) []*outline {
	usable := func(candidates []*outline) (kept []*outline) {
		for _, t := range candidates {
			needsItToo := slices.ContainsFunc(t.identifiers[:min(len(t.identifiers), maxSources)], func(other identifier) bool {
				return slices.Equal(other.record, id.record)
			})
			if t != user && !needsItToo {
				kept = append(kept, t)
			}
		}
		return kept
	}
	var closest []*outline
	// If nothing matches, try again without a leading word that only gives a role, such as the
	// "parent" of parent_page_id.
	for record := id.record; len(closest) == 0; record = record[1:] {
		for _, candidates := range [][]*outline{s.qualified(user, record), s.byFamily[user.family+"/"+key(record)], s.unrelated(user, record)} {
			if len(closest) == 0 {
				closest = usable(candidates)
			}
		}
		if len(record) == 1 || !roles[record[0]] {
			break
		}
	}
	found := append(usable(s.named(id.description)), closest...)
	return found[:min(len(found), maxSources)]
}

// qualified finds tools whose kind of record has extra words that user's own name has too. For
// the comment_id of delete_issue_comment, it finds list_issue_comments.
func (s sources) qualified(user *outline, record []string) (found []*outline) {
	for _, t := range s.byLastWord[record[len(record)-1]] {
		if len(t.record) > len(record) && endsWith(t.record, record) && t.family == user.family && containsAll(user.words, t.record[:len(t.record)-len(record)]) {
			found = append(found, t)
		}
	}
	return found
}

// unrelated finds tools with that kind of record, whatever prefix (such as "jira") their names
// have. It skips a tool if both it and user have a prefix and their names start differently,
// because those may be separate products.
func (s sources) unrelated(user *outline, record []string) (found []*outline) {
	for _, t := range s.byRecord[key(record)] {
		if t.family == "" || user.family == "" || firstWord(t) == firstWord(user) {
			found = append(found, t)
		}
	}
	return found
}

// named returns the tools that a description points to, as in "from list_boards".
func (s sources) named(description string) (found []*outline) {
	for word := range strings.FieldsFuncSeq(description, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' }) {
		// A one-word tool name is ignored, because it could be an ordinary word of the
		// description.
		if t := s.byName[word]; t != nil && len(t.words) > 1 && len(found) < maxSources {
			found = append(found, t)
		}
	}
	return found
}

func firstWord(t *outline) string { return t.words[0] }

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
