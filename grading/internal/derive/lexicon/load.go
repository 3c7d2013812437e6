package lexicon

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// Source is one vocabulary file.
type Source struct {
	// Name is used in errors.
	Name string
	Data []byte
}

// Load reads the embedded vocabulary and then each extra file. Later files add
// classes to a word and replace its meaning as a verb.
func Load(extra ...Source) (*Lexicon, error) {
	b := builder{Lexicon: &Lexicon{
		words:        make(map[string]*entry, 3500),
		foreign:      make(map[string]*entry, 1700),
		maxWordRunes: make(map[rune]int, 400),
	}}
	if err := b.builtIn(); err != nil {
		return nil, err
	}
	b.checked = true
	version, hash := b.version, sha256.New()
	for _, source := range extra {
		data := text.Decode(source.Data)
		fmt.Fprintf(hash, "%d:%s", len(data), data)
		b.file(source.Name, string(data))
	}
	if b.version = version; len(extra) > 0 {
		b.version = fmt.Sprintf("%s+%x", version, hash.Sum(nil)[:4])
	}
	if err := errors.Join(b.problems...); err != nil {
		return nil, err
	}
	return b.Lexicon, nil
}

// builder turns vocabulary files into a Lexicon. It checks keys and types itself, because the
// TOML decoder ignores the case of keys and silently drops some values of the wrong type.
type builder struct {
	*Lexicon
	name string
	// checked makes the builder validate each term. It is set for users' files only, since a
	// test validates the built-in ones.
	checked  bool
	problems []error
}

const maxProblems = 20

func (b *builder) fail(place, format string, args ...any) {
	if len(b.problems) < maxProblems {
		message := text.Line(place + ": " + fmt.Sprintf(format, args...))
		b.problems = append(b.problems, fmt.Errorf("%s: %s", b.name, text.Clip(message, 900)))
	}
}

// choose returns the position of word among options. If word is not one of them, it records a
// problem and returns -1.
func (b *builder) choose(place, what, word string, options []string) int {
	i := slices.Index(options, word)
	if i >= 0 {
		return i
	}
	if near := text.Suggest(word, options); near != "" {
		b.fail(place, "unknown %s %q; did you mean %q?", what, word, near)
	} else {
		b.fail(place, "unknown %s %q; use one of %s", what, word, strings.Join(options, ", "))
	}
	return -1
}

func (b *builder) file(name, data string) {
	b.name = name
	var top map[string]any
	if _, err := toml.Decode(data, &top); err != nil {
		if parse, ok := errors.AsType[toml.ParseError](err); ok {
			b.fail(fmt.Sprintf("line %d", parse.Position.Line), "%s; a vocabulary is TOML, such as [verbs] and then destructive = \"shred\"", parse.Message)
		} else {
			b.fail("not TOML", "%v", err)
		}
		return
	}
	b.document(top)
}

func (b *builder) document(top map[string]any) {
	// Languages come last, since they refer to English words.
	sections := []string{"version", "doubtful_verbs", "vague_verbs", "verbs", "words", "pairs", "languages"}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		b.choose("top level", "key", key, sections)
	}
	for i, key := range sections {
		value, present := top[key]
		switch {
		case !present:
		case key == "version":
			b.version = fmt.Sprint(value)
		case key == "words":
			b.classes(value)
		case key == "pairs":
			b.pairList(value)
		case key == "languages":
			b.table(key, value, func(code string, words any) { b.language(key+"."+code, words) })
		default:
			b.verbs(key, value, Weight(i))
		}
	}
}

func (b *builder) table(place string, value any, visit func(key string, value any)) {
	table, ok := value.(map[string]any)
	if !ok {
		b.fail(place, "must be a table; start it with the line [%s]", place)
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		visit(key, table[key])
	}
}

// list calls visit for each term of a word list. The list is either a string of terms
// separated by spaces, where "_" joins the words of a phrase, or an array of terms, where a
// space can join them too.
func (b *builder) list(place string, value any, visit func(term string)) {
	each := func(term string) {
		if term = foldString(term); !b.checked || wellFormed(term) {
			visit(term)
		} else {
			b.fail(place, "%q can never match; write letters and digits, with \"_\" between the words of a phrase", term)
		}
	}
	switch value := value.(type) {
	case string:
		for term := range strings.FieldsSeq(value) {
			each(term)
		}
	case []any:
		for i, item := range value {
			if term, ok := item.(string); ok {
				each(strings.Join(strings.Fields(strings.ReplaceAll(term, "-", " ")), "_"))
			} else {
				b.fail(place, "item %d is not a string; put it in quotes", i+1)
			}
		}
	default:
		b.fail(place, "must be a list of words, such as [\"shred\", \"tear down\"]")
	}
}

// wellFormed reports whether a term consists of words joined by single underscores.
func wellFormed(term string) bool {
	last := '_'
	for _, r := range term {
		if r == '_' && last == '_' || r != '_' && !isWordRune(r) {
			return false
		}
		last = r
	}
	return last != '_'
}

// effect parses the name of an effect, and records a problem if there is no such effect. The
// names in other are also accepted, and give the unknown effect.
func (b *builder) effect(place, name string, other ...string) evidence.Effect {
	var names []string
	for e := evidence.Read; e <= evidence.Execute; e++ {
		names = append(names, e.String())
	}
	b.choose(place, "effect", name, append(names, other...))
	return evidence.ParseEffect(name)
}

func (b *builder) verbs(section string, value any, weight Weight) {
	b.table(section, value, func(key string, words any) {
		effect := b.effect(section, key)
		b.list(section+"."+key, words, func(term string) {
			e := b.entry(term)
			e.effect, e.weight = effect, weight
		})
	})
}

func (b *builder) classes(value any) {
	names := append(strings.Fields(classNames), "compound")
	b.table("words", value, func(key string, words any) {
		if key == "compound" {
			b.list("words."+key, words, func(term string) { b.entry(term).compound = true })
		} else if slices.Contains(strings.Fields(retiredClasses), key) {
			b.list("words."+key, words, func(string) {})
		} else if bit := b.choose("words", "class", key, names); bit >= 0 {
			b.list("words."+key, words, func(term string) { b.entry(term).class |= 1 << bit })
		}
	})
}

func (b *builder) pairList(value any) {
	pairs, ok := value.([]map[string]any)
	if list, isList := value.([]any); isList {
		// An array of tables has this type when it comes from JSON or from TOML's inline
		// tables.
		for _, item := range list {
			pair, _ := item.(map[string]any)
			pairs = append(pairs, pair)
		}
	} else if !ok {
		b.fail("pairs", "start each pair with the line [[pairs]]")
	}
	keys := []string{"verbs", "objects", "effect"}
	for i, pair := range pairs {
		place := fmt.Sprintf("pair %d", i+1)
		b.table(place, pair, func(key string, _ any) { b.choose(place, "key", key, keys) })
		if missing := slices.IndexFunc(keys, func(key string) bool { return pair[key] == nil }); missing >= 0 {
			b.fail(place, "has no %s; a pair needs verbs, objects and effect", keys[missing])
			continue
		}
		id := int32(len(b.pairs))
		b.pairs = append(b.pairs, b.effect(place, fmt.Sprint(pair["effect"]), "unclear"))
		b.list(place+", verbs", pair["verbs"], func(term string) {
			e := b.entry(term)
			if e.verbOf = append(e.verbOf, id); e.effect == evidence.UnknownEffect {
				b.fail(place+", verbs", "%q is not a verb yet; add it under [verbs] or [vague_verbs]", term)
			}
		})
		b.list(place+", objects", pair["objects"], func(term string) {
			e := b.entry(term)
			e.objectOf = append(e.objectOf, id)
		})
	}
}

func (b *builder) language(place string, value any) {
	b.table(place, value, func(english string, words any) {
		meaning := b.words[english]
		if meaning == nil {
			b.fail(place, "%q is not in the English vocabulary; use a word that is, such as get, create or delete", english)
			return
		}
		b.list(place+"."+english, words, func(term string) { b.translate(term, meaning) })
	})
}

func (b *builder) translate(term string, meaning *entry) {
	if strings.Contains(term, "_") {
		b.phrase(term, meaning)
		return
	}
	b.foreign[term] = meaning
	if first, _ := utf8.DecodeRuneInString(term); scriptOf(first) != Latin {
		b.maxWordRunes[first] = max(b.maxWordRunes[first], utf8.RuneCountInString(term))
	}
}

// entry returns the entry for a term, and creates it if the term is new.
func (b *builder) entry(term string) *entry {
	e := b.words[term]
	if e != nil {
		return e
	}
	// The id is computed in the same way as for a word outside the vocabulary, so adding a
	// word to the vocabulary does not cut it off from the model's weights.
	e = &entry{id: idOf(strings.TrimSuffix(term, "s"))}
	b.words[term] = e
	if strings.Contains(term, "_") {
		b.phrase(term, e)
	} else if first, _ := utf8.DecodeRuneInString(term); scriptOf(first) != Latin {
		b.translate(term, e)
	}
	return e
}

func (b *builder) phrase(term string, meaning *entry) {
	first, rest, _ := strings.Cut(term, "_")
	p := phrase{meaning: meaning}
	for word := range strings.SplitSeq(rest, "_") {
		p.rest = append(p.rest, b.entry(word))
	}
	head := b.entry(first)
	head.phrases = append(head.phrases, p)
}
