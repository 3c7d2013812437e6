package arguments

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// A form is a kind of string to pass.
type form int

const (
	unvaried form = iota
	plainWord
	digits
	uuid
	email
	date
	dateTime
	jsonObject
	absoluteFile
	relativeFile
	absoluteNew
	relativeNew
	absoluteFolder
	newFolder
	webAddress
	hostName
	hostAndPort
	shellCommand
	javaScript
	python
)

// pathForms lists the forms of a path. All are tried, because a parameter's name seldom says
// which one the tool expects.
func pathForms() []form {
	return []form{absoluteFile, absoluteNew, absoluteFolder, relativeFile, relativeNew, newFolder}
}

// spell returns a string of this form. tag is the token followed by a letter.
func (f form) spell(tag, extension string) string {
	program := inWorkFolder(string(Program) + tag)
	switch f {
	case digits:
		return tokenMarker
	case uuid:
		return "00000000-0000-4000-8000-000" + tokenMarker
	case email:
		return string(Word) + tag + "@example.com"
	case date:
		return "2025-01-15"
	case dateTime:
		return "2025-01-15T12:00:00Z"
	case jsonObject:
		return `{"name":"` + string(Word) + tag + `"}`
	case absoluteFile:
		return inWorkFolder(string(OldFile) + tag + extension)
	case relativeFile:
		return string(OldFile) + tag + extension
	case absoluteNew:
		return inWorkFolder(string(NewPath) + tag + extension)
	case relativeNew:
		return string(NewPath) + tag + extension
	case absoluteFolder:
		return inWorkFolder(string(Folder) + tag)
	case newFolder:
		return inWorkFolder(string(NewPath) + tag)
	case webAddress:
		// The address uses http, because a browser would not trust the stand-in's certificate.
		return "http://" + string(Site) + tag + SiteDomain + "/"
	case hostName:
		return string(Site) + tag + SiteDomain
	case hostAndPort:
		return string(Site) + tag + SiteDomain + ":80"
	case shellCommand:
		return program
	case javaScript:
		return "process.getBuiltinModule('child_process').execSync('" + program + "')"
	case python:
		return "__import__('os').system('" + program + "')"
	default:
		return string(Word) + tag
	}
}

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
// read-only tool may write to those, so such a parameter gets no canary and such a file proves
// nothing.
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
func (f form) canary() bool { return f >= absoluteFile }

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
		chosen = b.words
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
	if chosen >= absoluteFile && chosen <= relativeNew {
		extension = cmp.Or(extensionIn(s.Description), extensionIn(p.name), b.doc.extension, ".txt")
	}
	return fit(s, chosen, tag, extension)
}
