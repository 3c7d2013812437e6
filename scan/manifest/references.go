package manifest

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// follow walks the target of a $ref, unless the walk is already inside it.
func (w *walker) follow(ref string, p *Parameter, depth int) {
	if ref == "#" || slices.Contains(w.following, ref) {
		return
	}
	target := w.resolve(ref)
	if !target.Exists() {
		w.giveUp("it has a $ref that leads outside the schema or nowhere")
		return
	}
	w.following = append(w.following, ref)
	w.walk(target, p, depth+1)
	w.following = w.following[:len(w.following)-1]
}

// resolve evaluates a local JSON pointer.
func (w *walker) resolve(ref string) gjson.Result {
	pointer, local := strings.CutPrefix(ref, "#/")
	if !local {
		return gjson.Result{}
	}
	if unescaped, err := url.PathUnescape(pointer); err == nil {
		pointer = unescaped
	}
	node, passed := w.root, 0
	for step := range strings.SplitSeq(pointer, "/") {
		node = w.index(pointer[:passed], node)[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		if passed += len(step) + len("/"); !node.Exists() {
			break
		}
	}
	return node
}

// index returns the children of the node at a pointer, and caches them. Without the cache,
// each of a thousand references would search through a thousand definitions.
func (w *walker) index(pointer string, node gjson.Result) map[string]gjson.Result {
	if known := w.indexes[pointer]; known != nil || !w.visit(len(node.Raw), 0) {
		return known
	}
	children := map[string]gjson.Result{}
	// The key of an array's element is its position.
	node.ForEach(func(key, value gjson.Result) bool {
		// Only an object, an array or a boolean can be a schema or contain one.
		if isSchema := value.Type == gjson.JSON || value.IsBool(); isSchema && key.Exists() && w.canGoOn() {
			children[key.String()] = value
			w.toKeep -= placeCost
		}
		return true
	})
	if w.indexes == nil {
		w.indexes = map[string]map[string]gjson.Result{}
	}
	w.indexes[pointer] = children
	return children
}
