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

// pickProgram chooses as npx does: the program named after the package, or else
// the only one, however many names it has. Where npx gives up, it takes the one
// whose name most suggests a server. others are the rest, the likeliest first.
func pickProgram(programs map[string]string, pkg, bin string) (name string, others []string, err error) {
	names := slices.Sorted(maps.Keys(programs))
	switch {
	case programs[bin] != "":
		return bin, nil, nil
	case len(names) == 0:
		return "", nil, NotAServer.errorf("%s has no program to run", pkg)
	case bin != "":
		return "", nil, NoProgram.errorf("%s has no program %q; set bin to one of: %s", pkg, text.Clip(bin, 80), listPrograms(names))
	}
	slices.SortStableFunc(names, func(a, b string) int { return serverLikeness(b, pkg) - serverLikeness(a, pkg) })
	var distinct []string
	for _, name := range names {
		if !slices.ContainsFunc(distinct, func(kept string) bool { return programs[kept] == programs[name] }) {
			distinct = append(distinct, name)
		}
	}
	if len(distinct) > 1 && serverLikeness(distinct[0], pkg) == 0 {
		return "", nil, NoProgram.wrap(&ProgramsError{pkg, distinct})
	}
	return distinct[0], distinct[1:], nil
}

// serverLikeness scores how strongly a program's name suggests that it is the package's server.
func serverLikeness(program, pkg string) (score int) {
	if program == path.Base(pkg) {
		return 100
	}
	words := text.Words(program)
	for word, weight := range map[string]int{"mcp": 4, "stdio": 3, "server": 2, "serve": 2} {
		if slices.Contains(words, word) {
			score += weight
		}
	}
	return score
}

func listPrograms(names []string) string { return text.Clip(text.Line(strings.Join(names, ", ")), 200) }

const npmLinks = "node_modules/.bin/"

func npmCommand(tree string, installed record, pkg, bin string) (argv, others []string, err error) {
	name, others, err := pickProgram(installed.Programs, pkg, bin)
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
		return nil, nil, err
	}
	file = filepath.Join(tree, file)
	return append(nodeCommand(file, installed.Programs[name]), file), others, nil
}

// nodeCommand returns node and its options if the file is a Node.js script, and otherwise
// nothing. Starting node directly works on Windows too. It also works when the #! line is
// missing, ends in CRLF, or has the path of the author's own node.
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
