package corpus

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/unicode/norm"

	"github.com/mcpsurvey/mcpsurvey/corpus/facts"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/doc"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/launcher"
	"github.com/mcpsurvey/mcpsurvey/corpus/internal/vars"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A value is one TOML value that is being read. Each of its methods converts it to one type,
// and records a problem with the loader if it cannot.
type value struct {
	node   *doc.Node
	loader *loader
}

func (v value) fail(format string, args ...any) { v.loader.fail(v.node, format, args...) }

// child returns the value for an item or a field of v. Error messages call it by v's key
// followed by suffix.
func (v value) child(n *doc.Node, suffix string) value {
	named := *n
	named.Key = v.node.Key + suffix
	return value{&named, v.loader}
}

// word returns the value as text. If it is blank or is not a string, word records a problem
// and ok is false.
func (v value) word() (s string, ok bool) {
	switch {
	case !v.node.Is(doc.String):
		v.fail("is %s; write it as text in quotes", v.node.Kind)
	case strings.TrimSpace(v.node.Text) == "":
		v.fail("is empty; give it a value or remove it")
	default:
		return v.node.Text, true
	}
	return "", false
}

// printable reports whether s is free of control and invisible characters. It allows the
// joiners and selectors that emoji and some scripts need.
func printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool {
		return unicode.IsControl(r) || text.Hidden(r) && !strings.ContainsRune("\u200c\u200d\ufe0f", r)
	})
}

// label returns printable text with its accents composed, so that a name has the same shard
// and fingerprints whichever editor saved it.
func (v value) label() string {
	s, _ := v.word()
	if !printable(s) {
		v.fail("holds a line break or an invisible character; remove it")
	}
	return norm.NFC.String(s)
}

// template returns text that may contain variables. A number or a boolean is accepted as the
// text that spells it.
func (v value) template() string {
	if !v.node.Is(doc.String) && !v.node.Is(doc.Integer) && !v.node.Is(doc.Bool) {
		v.fail("is %s; write it as text in quotes", v.node.Kind)
	} else if err := vars.Check(v.node.Text); err != nil {
		v.fail("%v", err)
	} else if strings.ContainsRune(v.node.Text, 0) {
		v.fail("holds a NUL character; remove it")
	}
	return v.node.Text
}

func (v value) path() string {
	s, ok := v.word()
	if !ok {
		return ""
	}
	if strings.ContainsFunc(s, unicode.IsControl) {
		v.fail(`holds a control character; in double quotes \t and \n are escapes, so put Windows paths in single quotes`)
		return s
	}
	return v.template()
}

// list converts each item of a list. A single value is accepted as a list of one.
func (v value) list(item func(value) string) []string {
	if !v.node.Is(doc.List) {
		return []string{item(v)}
	}
	return convertAll(v.node.Items(), func(n *doc.Node) string { return item(v.child(n, "")) })
}

func (v value) args() []string {
	if v.node.Is(doc.String) && len(strings.Fields(v.node.Text)) != 1 {
		v.fail(`is one string; write a list with an item for each argument, as in ["--flag", "value"]`)
	}
	return v.list(value.template)
}

func (v value) command() (line string, words []string) {
	switch items := v.node.Items(); {
	case !v.node.Is(doc.List):
		return v.path(), nil
	case len(items) == 0:
		v.fail("is empty; name the program to run")
	default:
		words = []string{v.child(items[0], "").path()}
		for _, item := range items[1:] {
			words = append(words, v.child(item, "").template())
		}
	}
	return "", words
}

func (v value) packageName(registry string) string {
	name, ok := v.word()
	if ok && !launcher.ValidName(registry, name) {
		p, err := launcher.Parse([]string{map[string]string{launcher.NPM: "npx", launcher.PyPI: "uvx"}[registry], name})
		if err == nil && p.Version != "" {
			v.fail("holds a version; write %s = %q and version = %q", registry, p.Name, p.Version)
		} else {
			v.fail("is not a package's name; for a folder, an archive or a Git address, install it yourself and use command")
		}
	}
	return name
}

func (v value) version(kind Kind) string {
	switch s, ok := v.word(); {
	case !ok, s == "latest":
	case kind == OCI:
		if !isImageVersion(s) {
			v.fail(`is not a tag or a digest; write one such as "1.2.3", "latest" or "sha256:..."`)
		}
	case !launcher.Exact(launcher.NPM, s) && (kind == Go || !launcher.Exact(launcher.PyPI, s)):
		v.fail(`is not an exact version; write one such as "1.2.3", or "latest"`)
	}
	return v.node.Text
}

func (v value) versions(kind Kind) []string {
	versions := distinct(v.list(func(item value) string { return item.version(kind) }))
	if len(versions) == 0 {
		v.fail(`is empty; list versions, as in ["1.0.0", "1.1.0"]`)
	}
	return versions
}

func (v value) bin() string {
	s, ok := v.word()
	if ok && !launcher.ValidBin(s) {
		v.fail("is not a program's name; give one that the package installs, without a folder")
	}
	return s
}

func (v value) boolean() bool {
	if !v.node.Is(doc.Bool) {
		v.fail("is %s; write true or false, without quotes", v.node.Kind)
	}
	return v.node.True()
}

func (v value) choice(options ...string) string {
	s := strings.ToLower(v.node.Text)
	if !v.node.Is(doc.String) || !slices.Contains(options, s) {
		v.fail(`must be one of "%s"%s`, strings.Join(options, `", "`), didYouMean(s, options))
	}
	return s
}

func didYouMean(word string, options []string) string {
	if near := text.Suggest(word, options); near != "" {
		return `; did you mean "` + near + `"?`
	}
	return ""
}

func (v value) transport() string {
	if strings.HasPrefix(strings.ToLower(v.node.Text), "streamable") {
		return "http"
	}
	return v.choice("http", "sse")
}

func (v value) count() int {
	n, err := strconv.ParseInt(v.node.Text, 10, 32)
	if err != nil || n < 1 {
		v.fail("must be a whole number from 1 to %d", math.MaxInt32)
	}
	return int(n)
}

func (v value) duration() time.Duration {
	s := strings.ReplaceAll(v.node.Text, " ", "")
	if seconds, err := strconv.ParseFloat(s, 64); err == nil {
		// Several agent hosts count milliseconds, so a large number could be either.
		if seconds >= 1000 {
			v.fail(`has no unit; write "%[1]sms" or "%[1]ss"`, s)
		}
		s += "s"
	}
	d, err := time.ParseDuration(s)
	if err != nil || d <= 0 {
		v.fail(`is not a length of time; write one such as "30s" or "2m"`)
	}
	return d
}

func (v value) size() int64 {
	bytes, err := text.ParseSize(v.node.Text)
	if err != nil {
		v.fail("%v", err)
	}
	return bytes
}

func (v value) date() time.Time {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, v.node.Text); err == nil && t.Year() > 1 {
			return t.UTC()
		}
	}
	v.fail("is not a date; write one such as 2027-01-31")
	return time.Time{}
}

func (v value) embargo() *facts.Embargo {
	switch {
	case v.node.False():
		return nil
	case v.node.True():
		return &facts.Embargo{}
	}
	return &facts.Embargo{Until: v.date()}
}

func validEnvName(name string) bool {
	return name != "" && printable(name) && !strings.ContainsAny(name, "= ")
}

func (v value) env(base map[string]string) map[string]string {
	return v.table(base, "NAME", validEnvName, func(a, b string) bool { return a == b })
}

func (v value) headers(base map[string]string) map[string]string {
	return v.table(base, "Name", httpguts.ValidHeaderFieldName, strings.EqualFold)
}

// table reads a table of strings and merges it with base, whose values give way to the
// table's. It may modify base.
func (v value) table(base map[string]string, example string, valid func(string) bool, same func(a, b string) bool) map[string]string {
	if !v.node.Is(doc.Table) {
		v.fail(`is %s; write a table, as in %s = { %s = "value" }`, v.node.Kind, v.node.Key, example)
	}
	own := map[string]string{}
	for _, field := range v.node.Fields() {
		if !valid(field.Key) {
			// The message does not quote the key, because it may be a whole NAME=secret.
			v.child(field, "").fail(`has a key that is not a valid name; write %s = "value"`, example)
			continue
		}
		maps.DeleteFunc(base, func(name, _ string) bool { return same(name, field.Key) })
		own[field.Key] = v.child(field, "."+field.Key).template()
	}
	maps.Copy(own, base)
	return own
}

// convertAll returns the result of convert for each item. It returns nil for an empty list.
func convertAll[From, To any](items []From, convert func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}
