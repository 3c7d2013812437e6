package diagnose

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// DocumentedVariables returns the credentials and addresses that a package's
// own files name, for a server that wants some and does not say which. Those of
// its README all count. Its code may hold whole libraries, so there a name must
// share a word with the package's.
func DocumentedVariables(installed fs.FS, pkg string) (names []string) {
	pkg, _, _ = strings.Cut(pkg, "[")
	words := text.Words(pkg)
	npm := path.Join("node_modules", pkg)
	pypi, _ := fs.Glob(installed, "lib/python*/site-packages/"+strings.Join(words, "_")+"-*.dist-info/METADATA")
	for _, readme := range append(pypi, path.Join(npm, "README.md")) {
		names = appendCredentials(names, readStart(installed, readme, 256<<10))
	}
	words = slices.DeleteFunc(words, func(word string) bool { return isServing(word) || len(word) < 3 })
	files, room := 0, 16<<20
	_ = fs.WalkDir(installed, npm, func(file string, entry fs.DirEntry, err error) error {
		const mostFiles = 500
		switch files++; {
		case err != nil, files > mostFiles, room <= 0:
			return fs.SkipAll
		case entry.Name() == "node_modules":
			return fs.SkipDir
		case oneOf(path.Ext(file), ".js .mjs .cjs"):
			code := readStart(installed, file, room)
			room -= len(code)
			for _, after := range strings.Split(code, "process.env.")[1:] {
				name := variableName().FindString(after[:min(len(after), longestVariable)])
				if strings.HasPrefix(after, name) && slices.ContainsFunc(text.Words(name), func(word string) bool { return slices.Contains(words, word) }) {
					names = appendCredentials(names, name)
				}
			}
		}
		return nil
	})
	return names
}

// readStart reads regular files only: the package's author chose what is there.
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
		if strings.Contains(name, "_") && identifies(name) && !errorCode().MatchString(name) {
			names = appendVariable(names, name)
		}
	}
	return names
}
