package code

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"path"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/go-sourcemap/sourcemap"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	maxSourceMapBytes = 16 << 20
	blockBytes        = 4096
)

// origins says where the code in a compiled file came from. Excerpts always show the file that
// runs, because nothing makes a source map tell the truth about it.
type origins struct {
	// lineStarts has the offset of each line.
	lineStarts []int32
	// headings are the comments in which a bundler names the source of the code that follows.
	headings  []heading
	sourceMap *sourcemap.Consumer
	// beforeBlocks has the length of the text before each block of blockBytes. It
	// makes finding a column quick in a file that is one long line.
	beforeBlocks []length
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
	f.origins = &origins{beforeBlocks: []length{{}}}
	for end := blockBytes; end <= len(f.Text); end += blockBytes {
		before := f.origins.beforeBlocks[end/blockBytes-1]
		f.origins.beforeBlocks = append(f.origins.beforeBlocks, before.plus(f.Text[end-blockBytes:end]))
	}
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
		f.origins.sourceMap = parseSourceMap(data)
	}
	return f.origins
}

// parseSourceMap returns nil for a faulty map, because the code can be read without it. The
// library panics on some faults, such as a section that has no map.
func parseSourceMap(data []byte) (parsed *sourcemap.Consumer) {
	defer func() { _ = recover() }()
	parsed, _ = sourcemap.Parse("", data)
	return parsed
}

// lookUp returns what a source map says of a position. The library panics if the position is
// mapped to a source that the map does not list.
func lookUp(sourceMap *sourcemap.Consumer, line, column int) (found origin, ok bool) {
	defer func() { _ = recover() }()
	found.source, _, found.line, _, ok = sourceMap.Source(line, column)
	return found, ok
}

// readSourceMap returns nil unless the map is inline or is a file of the package.
func (p *project) readSourceMap(f *file, url string) (data []byte) {
	if _, encoded, isInline := strings.Cut(url, ";base64,"); isInline && len(encoded) <= maxSourceMapBytes {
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

// A length counts text in characters, and in the UTF-16 units that source maps use.
type length struct{ characters, units int }

// plus adds the characters that start in s, which may begin or end within one.
func (l length) plus(s string) length {
	const firstOfFourBytes = 0xf0
	for i := range len(s) {
		if utf8.RuneStart(s[i]) {
			l.characters, l.units = l.characters+1, l.units+1
		}
		if s[i] >= firstOfFourBytes {
			l.units++
		}
	}
	return l
}

// column returns the length of the text from the start of a line to an offset.
func (p *project) column(f *file, lineStart, offset int32) length {
	before := func(end int32) length {
		return p.originsOf(f).beforeBlocks[end/blockBytes].plus(f.Text[end-end%blockBytes : end])
	}
	from, to := before(lineStart), before(offset)
	return length{to.characters - from.characters, to.units - from.units}
}

func (p *project) originOf(f *file, offset int32) (found origin) {
	o := p.originsOf(f)
	if i := sort.Search(len(o.headings), func(i int) bool { return o.headings[i].offset > offset }); i > 0 {
		found.source = o.headings[i-1].source
	}
	if o.sourceMap == nil {
		return found
	}
	line, lineStart := p.position(f, offset)
	if mapped, ok := lookUp(o.sourceMap, line, p.column(f, lineStart, offset).units); ok {
		found = mapped
	}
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
