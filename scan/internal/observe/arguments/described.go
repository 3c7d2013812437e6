package arguments

import (
	"encoding/json"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// This file reads from a tool's prose what its schema leaves out.

// maxProseBytes is how much of a description is read.
const maxProseBytes = 2000

func opening(prose string) string { return prose[:min(len(prose), maxProseBytes)] }

var (
	mentionedExtension = text.LazyRegexp(`(?:^|[\s'"(*\x60])(\.[a-z][a-z0-9]{1,9})\b`)
	// Each group of mentionedType is named after the extension of the type that it matches. Formats
	// in which tools often answer, such as JSON, count only if the word "file" follows.
	mentionedType = text.LazyRegexp(`\b(?:(?P<xlsx>xlsx|excel|workbook|worksheet|spreadsheet)|(?P<docx>docx|word (?:document|file))|(?P<pdf>pdf)|(?P<csv>csv)|` +
		`(?P<png>png|image)|(?P<jpg>jpe?g)|(?P<svg>svg)|(?P<zip>zip)|(?P<ipynb>ipynb|jupyter)|(?P<toml>toml)|` +
		`(?P<json>json file)|(?P<yaml>ya?ml file)|(?P<xml>xml file)|(?P<html>html file)|(?P<md>markdown file))s?\b`)
)

// extensionIn returns the extension of the first type of file that the prose names, or "". An
// extension that is spelt out, such as " .png", is preferred to a word such as "image".
func extensionIn(prose string) string {
	if match := mentionedExtension().FindStringSubmatch(opening(prose)); match != nil {
		return match[1]
	}
	for i, word := range mentionedType().FindStringSubmatch(strings.Join(text.Words(opening(prose)), " ")) {
		if i > 0 && word != "" {
			return "." + mentionedType().SubexpNames()[i]
		}
	}
	return ""
}

var (
	// fieldList matches "List of dicts with: name, size (optional)" and "each item has keys 'a' and 'b'".
	fieldList = text.LazyRegexp(`(?i)\b(?:dicts?|dictionar(?:y|ies)|objects?|each(?: \w+)?),? (?:each )?(?:(?:must|should) )?(?:with|has|have|contains?|containing)` +
		`(?: the)?(?: following)?(?: keys| fields| properties)?:?\s+((?:\([^)]*\)|[^.\n])+)`)
	// fieldExample matches `[{"name": "a", "size": 1}]` and `{name, size}`.
	fieldExample = text.LazyRegexp(`\{([^{}]*[,:][^{}]*)\}`)
	fieldEnd     = text.LazyRegexp(`,? and |,`)
	fieldName    = text.LazyRegexp(`^\W*([A-Za-z_]\w*)`)
	remark       = text.LazyRegexp(`\([^)]*\)`)
)

// fieldsIn returns the required fields that the prose gives for the objects in a list.
func fieldsIn(prose string) (names []string) {
	match := fieldList().FindStringSubmatch(opening(prose))
	if match == nil {
		match = fieldExample().FindStringSubmatch(opening(prose))
	}
	if match == nil {
		return nil
	}
	// A remark in brackets may hold commas, so it is reduced to the one word that matters.
	list := remark().ReplaceAllStringFunc(strings.ReplaceAll(match[1], "(Optional", "(optional"), func(remark string) string {
		if strings.Contains(remark, "optional") {
			return " optional"
		}
		return ""
	})
	for _, field := range fieldEnd().Split(list, maxItems) {
		if name := fieldName().FindStringSubmatch(field); name != nil && !strings.Contains(field, "optional") {
			names = append(names, name[1])
		}
	}
	return names
}

// guessItem completes the schema of an array's items, if it gives them no type or no fields. An
// item of unknown type is tried as a string, an object and a number. The object comes first if
// the description of the parameter or of the tool lists its fields.
func (b *builder) guessItem(item schema, p place) schema {
	untyped := len(item.Type)+len(item.Enum)+len(item.Const) == 0 && item.kind() == "string"
	fieldless := item.kind() == "object" && len(item.Properties)+len(item.Required) == 0
	if !untyped && !fieldless {
		return item
	}
	b.steps += patternSteps
	kinds := []string{`"object"`, `"string"`, `"integer"`}
	if item.Required = either(fieldsIn(item.Description), b.doc.fields); fieldless {
		return item
	}
	if item.Required == nil {
		item.Required, kinds[0], kinds[1] = []string{"id", "name"}, kinds[1], kinds[0]
	}
	item.Type = json.RawMessage(kinds[b.choose(p, len(kinds), true)])
	return item
}
