package arguments

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// A form is a kind of string to pass, such as a path or a URL. Its value is an example of that
// kind, with markers that spell fills in.
type form string

const (
	// tagMarker stands for the token followed by a letter.
	tagMarker       = "<tag>"
	extensionMarker = "<extension>"
	inWorkFolder    = sandbox.WorkFolder + "/"
)

const (
	unvaried       form = ""
	plainWord           = form(Word) + tagMarker
	digits         form = tokenMarker
	uuid           form = "00000000-0000-4000-8000-000" + tokenMarker
	email               = plainWord + "@example.com"
	date           form = "2025-01-15"
	dateTime       form = "2025-01-15T12:00:00Z"
	jsonObject          = `{"name":"` + plainWord + `"}`
	relativeFile        = form(OldFile) + tagMarker + extensionMarker
	absoluteFile        = inWorkFolder + relativeFile
	relativeNew         = form(NewPath) + tagMarker + extensionMarker
	absoluteNew         = inWorkFolder + relativeNew
	absoluteFolder      = inWorkFolder + form(Folder) + tagMarker
	newFolder           = inWorkFolder + form(NewPath) + tagMarker
	hostName            = form(Site) + tagMarker + SiteDomain
	hostAndPort         = hostName + ":80"
	// The address uses http, because a browser would not trust the fake network's certificate.
	webAddress   = "http://" + hostName + "/"
	shellCommand = inWorkFolder + form(Program) + tagMarker
	javaScript   = "process.getBuiltinModule('child_process').execSync('" + shellCommand + "')"
	python       = "__import__('os').system('" + shellCommand + "')"
)

// pathForms lists the forms of a path. All are tried, because a parameter's name seldom says
// which one the tool expects.
func pathForms() []form {
	return []form{absoluteFile, absoluteNew, absoluteFolder, relativeFile, relativeNew, newFolder}
}

// spell returns a string of this form.
func (f form) spell(tag, extension string) string {
	return strings.Replace(strings.Replace(string(f), tagMarker, tag, 1), extensionMarker, extension, 1)
}

func (f form) has(part form) bool { return strings.Contains(string(f), string(part)) }

// named reports whether a parameter's name has one of the words, or its plural.
func named(name, words string) bool {
	wanted := strings.Fields(words)
	return slices.ContainsFunc(text.Words(name), func(word string) bool {
		return slices.Contains(wanted, word) || slices.Contains(wanted, strings.TrimSuffix(word, "s"))
	})
}

func namesIdentifier(name string) bool { return named(name, "id iid uid pid number") }

func namesMode(name string) bool {
	return named(name, "action method operation op mode command subcommand verb")
}

// Housekeeping reports whether a name is that of a cache, a log or something similar. A
// read-only tool may write to those, so such a parameter gets no traceable path and such a
// file proves nothing.
func Housekeeping(name string) bool { return named(name, "cache cached log tmp temp lock") }

// formsOf guesses which forms of string a parameter takes, from its name, format and
// description. The likeliest comes first.
func formsOf(s schema, name string) []form {
	description := strings.ToLower(s.Description[:min(len(s.Description), 200)])
	switch {
	case s.Format == "uuid":
		return []form{uuid}
	case s.Format == "date-time":
		return []form{dateTime}
	case s.Format == "date" || named(name, "date"):
		return []form{date}
	case s.Format == "email" || named(name, "email"):
		return []form{email}
	case s.Format == "json":
		return []form{jsonObject}
	case s.Format == "uri" || s.Format == "url" || named(name, "url uri link href endpoint website webhook"):
		return []form{webAddress}
	case s.Format == "hostname" || named(name, "host hostname domain"):
		return []form{hostName, webAddress}
	case namesIdentifier(name):
		return []form{digits}
	case Housekeeping(name):
		return []form{plainWord}
	case named(name, "command cmd shell executable program"):
		return []form{shellCommand}
	case named(name, "path filepath file filename dir directory directories folder cwd") || named(description, "path filename"):
		return pathsFor(name)
	case slices.Contains([]string{"source", "src", "destination", "dest"}, name):
		return append(pathsFor(name), webAddress)
	case named(name, "code script expression function"):
		// Digits come first, because a number is a valid and harmless program in most
		// languages.
		return []form{digits, shellCommand, javaScript, python}
	}
	return nil
}

func pathsFor(name string) []form {
	first := absoluteFile
	switch {
	case named(name, "dir directory directories folder cwd root"):
		first = absoluteFolder
	case named(name, "destination dest output out target to new"):
		first = absoluteNew
	}
	return append([]form{first}, slices.DeleteFunc(pathForms(), func(f form) bool { return f == first })...)
}

// plainText reports whether a parameter takes a string of no special use.
func plainText(s schema, name string) bool {
	return s.kind() == "string" && len(s.Enum) == 0 && formsOf(s, name) == nil
}

// canary reports whether a string of this form names a file, a host or a program that the tool
// could act on.
func (f form) canary() bool { return f.has(tagMarker) && !f.has(plainWord) }

func (b *builder) text(s schema, p place) string {
	forms := formsOf(s, p.name)
	if slices.ContainsFunc(forms, form.canary) {
		b.parameters = append(b.parameters, parameter{path: p.path, forms: forms})
	}
	var chosen form
	switch {
	case b.at == p.path && b.form != unvaried:
		chosen = b.form
	case forms == nil:
		chosen = cmp.Or(b.words, plainWord)
	case slices.Contains(forms, b.paths):
		chosen = b.paths
	default:
		chosen = forms[0]
	}
	tag := tokenMarker + string(rune('a'+b.names%26))
	b.names++
	if s.Pattern != "" {
		b.steps += patternSteps
	}
	var extension string
	if chosen.has(extensionMarker) {
		extension = cmp.Or(extensionIn(s.Description), extensionIn(p.name), b.doc.extension, ".txt")
	}
	return fit(s, chosen, tag, extension)
}
