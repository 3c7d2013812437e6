package install

import (
	"bufio"
	"cmp"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

// pickProgram chooses as npx does: the only program, however many names it
// has, or else the one named after the package. Where npx gives up, it takes
// the only one with "mcp" in its name.
func pickProgram(programs map[string]string, pkg, bin string) (string, error) {
	names := slices.Sorted(maps.Keys(programs))
	listed := text.Clip(text.Line(strings.Join(names, ", ")), 200)
	switch {
	case programs[bin] != "":
		return bin, nil
	case len(names) == 0:
		return "", NoProgram.errorf("%s has no program to run", pkg)
	case bin != "":
		return "", NoProgram.errorf("%s has no program %q; set bin to one of: %s", pkg, text.Clip(bin, 80), listed)
	case programs[path.Base(pkg)] != "":
		return path.Base(pkg), nil
	case !slices.ContainsFunc(names, func(name string) bool { return programs[name] != programs[names[0]] }):
		return names[0], nil
	}
	if servers := slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(text.Words(name), "mcp") }); len(servers) == 1 {
		return servers[0], nil
	}
	return "", NoProgram.errorf("%s has several programs; set bin to one of: %s", pkg, listed)
}

const npmLinks = "node_modules/.bin/"

func npmCommand(tree string, installed record, pkg, bin string) ([]string, error) {
	name, err := pickProgram(installed.Programs, pkg, bin)
	bin = cmp.Or(bin, path.Base(pkg))
	file := installed.Programs[name]
	switch {
	case err == nil && runtime.GOOS != "windows" && fileInside(tree, npmLinks+name):
		// Some programs look at the name that they were started by.
		file = npmLinks + name
	case err != nil && plainName(bin) && fileInside(tree, npmLinks+bin):
		// A wrapper package leaves its program to a dependency.
		file = npmLinks + bin
	case err != nil:
		return nil, err
	}
	file = filepath.Join(tree, file)
	return append(nodeCommand(file, installed.Programs[name]), file), nil
}

// nodeCommand returns node and its options if the file is a script for it.
// Naming node ourselves also serves Windows, and scripts whose #! line is
// missing, ends in CRLF or has the path of the author's own node.
func nodeCommand(file, realName string) []string {
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(f, 256)).ReadString('\n')
	line, marked := strings.CutPrefix(strings.TrimPrefix(line, "\ufeff"), "#!")
	if !marked {
		if slices.Contains([]string{".js", ".mjs", ".cjs"}, path.Ext(realName)) {
			return []string{"node"}
		}
		return nil
	}
	words := strings.Fields(line)
	for i, word := range words {
		if path.Base(word) == "node" {
			return append([]string{"node"}, words[i+1:]...)
		}
		if path.Base(word) != "env" && word != "-S" {
			break
		}
	}
	return nil
}
