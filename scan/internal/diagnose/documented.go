package diagnose

import (
	"io"
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// Documented are the variables that a package's own files name.
type Documented struct {
	// Credentials are the variables that are named like a credential or an address.
	Credentials []string
	// Switches are the variables whose names suggest that setting them to true brings more
	// tools.
	Switches []string
}

var moreToolsSwitch = lazy(`(^|_)((PRO|FULL|ADVANCED|EXPERT|EXTENDED|ADMIN)_(MODE|TOOLS)|ALL_TOOLS|` +
	`(ENABLE|ALLOW)_(WRITES?|DELETES?|DESTRUCTIVE|ADMIN|ADVANCED)(_(TOOLS|ACCESS|OPERATIONS))?)$`)

// ReadPackage looks for variables in the README of an installed npm or PyPI package, and in an
// npm package's code. The code may include whole bundled libraries, so a credential found
// there counts only if its name shares a word with the package's name.
func ReadPackage(installed fs.FS, pkg string) (d Documented) {
	pkg, _, _ = strings.Cut(pkg, "[")
	words := text.Words(pkg)
	npm := path.Join("node_modules", pkg)
	pypi, _ := fs.Glob(installed, "*/lib/python*/site-packages/"+strings.Join(words, "_")+"-*.dist-info/METADATA")
	for _, readme := range append(pypi, path.Join(npm, "README.md")) {
		for word := range strings.FieldsFuncSeq(readStart(installed, readme, 256<<10), outsideName) {
			d.add(word, true)
		}
	}
	ownWords := slices.DeleteFunc(words, func(word string) bool { return isServing(word) || len(word) < 3 })
	for name := range variablesInCode(installed, npm) {
		d.add(name, slices.ContainsFunc(text.Words(name), func(word string) bool { return slices.Contains(ownWords, word) }))
	}
	return d
}

func (d *Documented) add(name string, own bool) {
	switch {
	case !strings.Contains(name, "_") || name != strings.ToUpper(name):
	case moreToolsSwitch().MatchString(name):
		d.Switches = appendVariable(d.Switches, name)
	case own:
		d.Credentials = appendCredentials(d.Credentials, name)
	}
}

func outsideName(r rune) bool {
	return r > unicode.MaxASCII || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// variablesInCode yields the variables that the JavaScript in dir reads from process.env. It
// reads at most 300 files and 4 MB.
func variablesInCode(files fs.FS, dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		filesLeft, bytesLeft := 300, 4<<20
		_ = fs.WalkDir(files, dir, func(file string, entry fs.DirEntry, err error) error {
			switch filesLeft--; {
			case err != nil, filesLeft < 0, bytesLeft <= 0:
				return fs.SkipAll
			case entry.Name() == "node_modules":
				return fs.SkipDir
			case !text.OneOf(path.Ext(file), ".js .mjs .cjs"):
				return nil
			}
			code := readStart(files, file, bytesLeft)
			bytesLeft -= len(code)
			for _, after := range strings.Split(code, "process.env.")[1:] {
				if end := strings.IndexFunc(after, outsideName); end > 0 && !yield(strings.Clone(after[:end])) {
					return fs.SkipAll
				}
			}
			return nil
		})
	}
}

// readStart returns up to limit bytes of a file. It reads only regular files, because the
// package's author could have put a pipe or a link there.
func readStart(files fs.FS, name string, limit int) string {
	if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := files.Open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, int64(limit))) // whatever was read will do
	return string(data)
}

// appendCredentials adds the variables in s that are named like a credential or an address.
func appendCredentials(names []string, s string) []string {
	for _, name := range variableName().FindAllString(s, -1) {
		if strings.Contains(name, "_") && isCredentialOrAddress(name) && !errorCode().MatchString(name) {
			names = appendVariable(names, name)
		}
	}
	return names
}
