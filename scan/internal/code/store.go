package code

import (
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/code/syntax"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// An excerpt's limit on words does not bound long strings and comments, so bytes are limited too.
const (
	maxExcerptBytes = 48 << 10
	maxServerBytes  = 4 << 20
)

// A store collects a server's excerpts, and keeps each piece once.
type store struct {
	manifest.Code
	project *project
	indexes map[stretch]int
	bytes   int
}

type stretch struct {
	*file
	syntax.Span
}

func newStore(p *project) *store {
	return &store{Code: manifest.Code{FormatVersion: manifest.CodeFormatVersion, Revision: Revision}, project: p, indexes: map[stretch]int{}}
}

func (s *store) add(e excerpt) manifest.ToolCode {
	code := manifest.ToolCode{Cut: e.cut, Hash: s.project.hash(e)}
	for _, name := range e.dependencies {
		code.Dependencies = append(code.Dependencies, text.Line(s.project.Mask(name)))
	}
	room := int32(maxExcerptBytes)
	for _, part := range e.parts {
		at := stretch{part.file, part.Span}
		if at.End-at.Start > room {
			// The cut falls between names or strings, because half of a secret would escape
			// masking.
			first, fitting := at.WordsIn(syntax.Span{Start: at.Start, End: at.Start + room})
			if code.Cut = true; fitting <= first+1 {
				continue
			}
			at.End = at.Words[fitting-1].Start
		}
		room -= at.End - at.Start
		if _, stored := s.indexes[at]; !stored {
			s.indexes[at], s.Pieces = len(s.Pieces), append(s.Pieces, s.piece(at))
			s.bytes += int(at.End - at.Start)
		}
		code.Pieces = append(code.Pieces, s.indexes[at])
	}
	return code
}

func (s *store) piece(at stretch) manifest.CodePiece {
	source := at.Source(at.Span)
	at.Start += int32(len(source) - len(strings.TrimLeft(source, " \t\n,;")))
	original := s.project.original(at.file, at.Start)
	line, lineStart := s.project.position(at.file, at.Start)
	if strings.TrimLeft(at.Text[lineStart:at.Start], " \t") == "" {
		at.Start = lineStart
	}
	return manifest.CodePiece{File: text.Line(at.Path), Line: line, Column: s.project.column(at.file, lineStart, at.Start).characters + 1,
		Original: s.project.Mask(original), Text: strings.TrimRight(s.project.Mask(maskCredentials(at)), " \t\n")}
}

// maskCredentials returns a stretch of code without the credentials that its strings and
// comments hold. Names are never masked, because they show what the code does.
func maskCredentials(at stretch) string {
	var out strings.Builder
	first, end := at.WordsIn(at.Span)
	copied := at.Start
	for i := first; i < end && at.Words[i].End <= at.End; i++ {
		word := at.Words[i]
		out.WriteString(maskFields("", at.Text[copied:word.Start]))
		if word.Kind == syntax.String || word.Kind == syntax.Fragment {
			out.WriteString(maskFields(at.Word(i-1), at.Word(i)))
		} else {
			out.WriteString(at.Word(i))
		}
		copied = word.End
	}
	return out.String() + maskFields("", at.Text[copied:at.End])
}

// maskFields masks each run of text without spaces that has the form of a credential, or that
// looks generated and follows a name such as token. label is the name that comes before s.
func maskFields(label, s string) string {
	const shortestCredential = 12
	if len(s) < shortestCredential {
		return s
	}
	var out strings.Builder
	for field := range strings.FieldsSeq(s) {
		before, after, _ := strings.Cut(s, field)
		masked := field
		switch {
		case len(field) < shortestCredential:
		case text.SecretName(label) && strings.ContainsAny(field, "0123456789") && !strings.Contains(field, "://"):
			masked = text.Mask
		default:
			masked = corpus.MaskCredentials(field)
		}
		out.WriteString(before + masked)
		label, s = field, after
	}
	return out.String() + s
}
