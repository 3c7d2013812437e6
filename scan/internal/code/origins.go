package code

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"sort"
	"strings"
	"unicode/utf16"

	"github.com/go-sourcemap/sourcemap"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const maxSourceMapBytes = 16 << 20

// origins says where the code in a compiled file came from. Excerpts always show the file that
// runs, because nothing makes a source map tell the truth about it.
type origins struct {
	// lineStarts has the offset of each line.
	lineStarts []int32
	// headings are the comments in which a bundler names the source of the code that follows.
	headings  []heading
	sourceMap *sourcemap.Consumer
	// known remembers lookups in the source map, which are slow on a long line.
	known map[int32]origin
}

type heading struct {
	offset int32
	source string
}

// An origin is a line of a source file. Its line is 0 if only the file is known.
type origin struct {
	source string
	line   int
}

func (p *project) originsOf(f *file) *origins {
	if f.origins != nil {
		return f.origins
	}
	f.origins = &origins{known: map[int32]origin{}}
	offset, mapURL := int32(0), ""
	for line := range strings.Lines(f.Text) {
		f.origins.lineStarts = append(f.origins.lineStarts, offset)
		if comment, ok := strings.CutPrefix(strings.TrimSpace(line), "//"); ok {
			comment = strings.TrimSpace(strings.TrimPrefix(comment, "#region"))
			if url, ok := strings.CutPrefix(comment, "# sourceMappingURL="); ok {
				mapURL = url
			} else if isSource(comment) && !strings.Contains(comment, " ") {
				f.origins.headings = append(f.origins.headings, heading{offset, comment})
			}
		}
		offset += int32(len(line))
	}
	if data := p.readSourceMap(f, mapURL); data != nil {
		f.origins.sourceMap, _ = sourcemap.Parse("", data) // The code can be read without its map.
	}
	return f.origins
}

// readSourceMap returns nil unless the map is inline or is a file of the package.
func (p *project) readSourceMap(f *file, url string) (data []byte) {
	if _, encoded, isInline := strings.Cut(url, ";base64,"); isInline {
		data, _ = base64.StdEncoding.DecodeString(encoded)
		return data
	}
	name := path.Join(path.Dir(f.Path), url)
	if info, err := fs.Stat(p.Folder, name); err == nil && info.Mode().IsRegular() && p.mapBytes+info.Size() <= maxSourceMapBytes {
		p.mapBytes += info.Size()
		data, _ = fs.ReadFile(p.Folder, name)
	}
	return data
}

// position returns the line of an offset, counted from 1, and the offset at which that line starts.
func (p *project) position(f *file, offset int32) (line int, lineStart int32) {
	starts := p.originsOf(f).lineStarts
	line = sort.Search(len(starts), func(i int) bool { return starts[i] > offset })
	return line, starts[line-1]
}

func (p *project) originOf(f *file, offset int32) (found origin) {
	o := p.originsOf(f)
	if i := sort.Search(len(o.headings), func(i int) bool { return o.headings[i].offset > offset }); i > 0 {
		found.source = o.headings[i-1].source
	}
	if o.sourceMap == nil {
		return found
	}
	if known, ok := o.known[offset]; ok {
		return known
	}
	line, lineStart := p.position(f, offset)
	column := 0 // A source map counts columns in UTF-16 units.
	for _, r := range f.Text[lineStart:offset] {
		column += utf16.RuneLen(r)
	}
	if source, _, sourceLine, _, ok := o.sourceMap.Source(line, column); ok {
		found = origin{source, sourceLine}
	}
	o.known[offset] = found
	return found
}

// original describes the source line of the code at an offset, if a source map gives one.
func (p *project) original(f *file, offset int32) string {
	const maxPathBytes = 300
	found := p.originOf(f, offset)
	if found.line == 0 || found.source == "" || len(found.source) > maxPathBytes {
		return ""
	}
	return text.Line(fmt.Sprintf("%s:%d", path.Join(path.Dir(f.Path), found.source), found.line))
}

// bundledPackage returns the dependency from which a bundler copied a place, if it did.
func (p *project) bundledPackage(at place) string {
	if at.Python {
		return ""
	}
	folders := strings.Split(p.originOf(at.file, at.span().Start).source, "node_modules/")
	if len(folders) == 1 {
		return ""
	}
	name, rest, _ := strings.Cut(folders[len(folders)-1], "/")
	if strings.HasPrefix(name, "@") {
		inScope, _, _ := strings.Cut(rest, "/")
		name += "/" + inScope
	}
	return name
}
