package install

import (
	"bytes"
	"encoding/csv"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// PythonFiles returns the folder that holds an installed PyPI project, the project's own Python
// files within that folder, and the interpreter that the environment rests on, if that is known.
// Unlike the environment's own Python, that interpreter loads nothing from the install.
func (p *Package) PythonFiles(name string) (folder string, files []string, python string) {
	packages, _ := venvLayout()
	lists, _ := fs.Glob(os.DirFS(p.Dir), packages+"/*.dist-info/RECORD")
	for _, list := range lists {
		if distribution, _, _ := strings.Cut(path.Base(path.Dir(list)), "-"); project(distribution) != project(name) {
			continue
		}
		data, _ := readInside(p.Dir, list)
		rows, _ := csv.NewReader(bytes.NewReader(data)).ReadAll()
		for _, row := range rows {
			if path.Ext(row[0]) == ".py" && fs.ValidPath(row[0]) {
				files = append(files, row[0])
			}
		}
		folder = filepath.Join(p.Dir, path.Dir(path.Dir(list)))
	}
	return folder, files, p.Interpreter
}
