package doc

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// YAML parses a file's first document. Every scalar except null becomes a String. Aliases
// share their children, so a small file can make a huge tree: callers should look values up by
// key, and not walk all of it.
func YAML(data []byte) (*Node, *Problem) { return yamlBelow(0, data) }

// yamlBelow is like YAML, for a document that has some other lines above it in its file.
func yamlBelow(linesAbove int, data []byte) (*Node, *Problem) {
	var root yaml.Node
	if err := yaml.Unmarshal(Clean(data), &root); err != nil {
		line := 1
		// Without a position the error is still worth reporting, at the top.
		_, _ = fmt.Sscanf(err.Error(), "yaml: line %d", &line)
		cause := "check the quotes, and indent with spaces"
		// The parser often blames a line near the one that was pasted wrongly.
		for i, written := range strings.Split(string(Clean(data)), "\n") {
			if mark := pasteMark(written); mark != "" && i+1 >= line-1 && i+1 <= line+1 {
				line, cause = i+1, mark
				break
			}
		}
		return nil, &Problem{Line: linesAbove + line, Message: "not valid YAML; " + cause}
	}
	if len(root.Content) == 0 {
		return &Node{Kind: Table, Line: linesAbove + 1}, nil
	}
	return yamlNode(root.Content[0], linesAbove, map[*yaml.Node]Node{}), nil
}

// yamlNode converts one value. An anchor is added to anchors only once it is converted, so an
// alias inside its own anchor becomes null and cannot loop.
func yamlNode(y *yaml.Node, linesAbove int, anchors map[*yaml.Node]Node) *Node {
	n := Node{Kind: Null}
	switch y.Kind {
	case yaml.AliasNode:
		if target, done := anchors[y.Alias]; done {
			n = target
		}
	case yaml.ScalarNode:
		if y.Tag != "!!null" {
			n.Kind, n.Text = String, y.Value
		}
	case yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Children = append(n.Children, yamlNode(item, linesAbove, anchors))
		}
	case yaml.MappingNode:
		n.Kind = Table
		for i := 0; i+1 < len(y.Content); i += 2 {
			key := yamlNode(y.Content[i], linesAbove, anchors)
			child := yamlNode(y.Content[i+1], linesAbove, anchors)
			child.Key, child.Line = key.Text, key.Line
			n.Children = append(n.Children, child)
		}
	}
	n.Line = linesAbove + y.Line
	if y.Anchor != "" {
		anchors[y] = n
	}
	return &n
}
