package manifest

import (
	"sort"
	"strings"
)

// CodeFormatVersion is the version of the Code that scans store.
const CodeFormatVersion = 1

// Code holds excerpts of the code behind a server's tools. It is the vendor's code, so it is
// never published.
type Code struct {
	FormatVersion int `json:"format_version"`
	// Revision identifies how the excerpts were chosen. Hashes can be compared only if their
	// revisions are equal.
	Revision int `json:"revision"`
	// Skipped says why no code was read, and is empty if some was.
	Skipped string `json:"skipped,omitempty"`
	// Unread lists source files that could not be read, each with the reason.
	Unread []string `json:"unread,omitempty"`
	// Tools has an element for each tool whose hints claim that it is read-only,
	// non-destructive or closed-world, unless Skipped is set.
	Tools []ToolCode `json:"tools,omitempty"`
	// Pieces holds each piece of code once, however many tools reach it.
	Pieces []CodePiece `json:"pieces,omitempty"`
}

// ToolCode is the excerpt of one tool, or the reason that it has none.
type ToolCode struct {
	Name    string `json:"name"`
	Missing string `json:"missing,omitempty"`
	// FoundBy says how the handler was found: function, registration, row, branch or module.
	FoundBy string `json:"found_by,omitempty"`
	// Pieces are indexes into Code.Pieces. The handler is first, and then what it reaches,
	// nearest first.
	Pieces []int `json:"pieces,omitempty"`
	// Dependencies names the calls into other packages, which were not followed.
	Dependencies []string `json:"dependencies,omitempty"`
	// Cut says that the handler reaches more code than the excerpt had room for.
	Cut bool `json:"cut,omitempty"`
	// Hash identifies the excerpt, apart from its formatting, comments and variable names.
	Hash string `json:"hash,omitempty"`
}

// CodePiece is an unbroken stretch of one file, with its secrets masked.
type CodePiece struct {
	// File is relative to the package's folder.
	File string `json:"file"`
	// Line and Column are where Text starts, counted from 1. Column counts characters.
	Line   int `json:"line"`
	Column int `json:"column"`
	// Original is the file and line that the package's source map gives for the piece, if any.
	Original string `json:"original,omitempty"`
	Text     string `json:"text"`
}

// Excerpt returns what is stored for the named tool, with its pieces in order. It returns
// zero values if c is nil or has nothing on the tool.
func (c *Code) Excerpt(tool string) (code ToolCode, pieces []CodePiece) {
	if c == nil || c.FormatVersion > CodeFormatVersion {
		return ToolCode{}, nil
	}
	for _, code := range c.Tools {
		if code.Name != tool {
			continue
		}
		for _, i := range code.Pieces {
			if i >= 0 && i < len(c.Pieces) {
				pieces = append(pieces, c.Pieces[i])
			}
		}
		return code, pieces
	}
	return ToolCode{Missing: c.Skipped}, nil
}

// FindCode returns the first place at which pieces hold a quotation, ignoring white space. A
// quotation within a comment does not count, and nor does one too short to identify a line.
func FindCode(pieces []CodePiece, quote string) (file string, line int, found bool) {
	const minBytes = 6
	if quote = strings.Join(strings.Fields(quote), ""); len(quote) < minBytes {
		return "", 0, false
	}
	for _, piece := range pieces {
		var joined strings.Builder
		var lineStarts []int
		for line := range strings.Lines(piece.Text) {
			lineStarts = append(lineStarts, joined.Len())
			if line = strings.TrimSpace(line); !isComment(line) {
				joined.WriteString(strings.Join(strings.Fields(line), ""))
			}
		}
		if at := strings.Index(joined.String(), quote); at >= 0 {
			return piece.File, piece.Line + sort.SearchInts(lineStarts, at+1) - 1, true
		}
	}
	return "", 0, false
}

// isComment reports whether a trimmed line of JavaScript or Python holds only a comment.
func isComment(line string) bool {
	if rest, isBlock := strings.CutPrefix(line, "/*"); isBlock {
		_, code, _ := strings.Cut(rest, "*/")
		return code == ""
	}
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "# ") || strings.HasPrefix(line, "* ")
}
