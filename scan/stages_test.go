package scan

import (
	"go/build"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

func TestNoStageImportsALaterOne(t *testing.T) {
	stages := []string{"resolve", "install", "start", "list", "remedy", "code", "observe", "record"}
	for i, stage := range stages {
		pkg, err := build.ImportDir(filepath.Join("internal", stage), 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, imported := range pkg.Imports {
			if path.Base(path.Dir(imported)) == "internal" && slices.Contains(stages[i+1:], path.Base(imported)) {
				t.Errorf("%s imports %s", stage, imported)
			}
		}
	}
}
