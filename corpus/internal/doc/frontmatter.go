package doc

import "strings"

// FrontMatter parses the YAML between the "---" lines that open a Markdown file, and returns
// an empty table if there is none. Agent hosts accept front matter that is not quite YAML, so
// a value that does not parse is kept as a String.
func FrontMatter(data []byte) (*Node, *Problem) {
	lines := strings.Split(string(Clean(data)), "\n")
	isFence := func(line string) bool { return strings.TrimSpace(line) == "---" }
	start := 0
	for start < len(lines)-1 && strings.TrimSpace(lines[start]) == "" {
		start++
	}
	root := &Node{Kind: Table, Line: 1}
	if !isFence(lines[start]) {
		return root, nil
	}
	start++
	end := start
	for end < len(lines) && (!isFence(lines[end]) || lines[end][0] != '-') {
		end++
	}
	if whole, syntax := yamlBelow(start, []byte(strings.Join(lines[start:end], "\n"))); syntax == nil && whole.Is(Table) {
		return whole, nil
	}
	for from := start; from < end; {
		to := from + 1
		for to < end && (lines[to] == "" || strings.ContainsRune(" \t-#]", rune(lines[to][0]))) {
			to++
		}
		block := strings.Join(lines[from:to], "\n")
		key, value, isPair := strings.Cut(block, ":")
		if parsed, syntax := yamlBelow(from, []byte(block)); syntax == nil && parsed.Is(Table) {
			root.Children = append(root.Children, parsed.Children...)
		} else if key = strings.Trim(key, " \t\"'"); isPair && !strings.ContainsAny(key, " \n") {
			root.Children = append(root.Children, &Node{Kind: String, Key: key, Text: strings.TrimSpace(value), Line: from + 1})
		}
		from = to
	}
	return root, nil
}
