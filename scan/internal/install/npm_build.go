package install

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// rebuildScript runs the install scripts of the folders that it is given, in a copy of
// the tree, and writes the new files as an archive. node-gyp is pointed at the headers
// of the installed Node.js, which it would otherwise download. An addon may be
// optional, so the script fails only if none of them can be built.
const rebuildScript = `set -e
cp -R "$1" tree; shift; cd tree; touch started
export npm_config_nodedir="$(node -p 'path.resolve(process.execPath, "../..")')" JOBS=max
built=no
for addon; do npm rebuild --offline --foreground-scripts --no-bin-links --dangerously-allow-all-scripts "./$addon" >&2 && built=yes; done
[ $built = yes ]
find node_modules -type f -newer started ! -name '*.o' ! -name '*.a' -print0 | tar -c --null --hard-dereference -T -`

// buildAddons compiles the native addons in the given folders of the tree at dir.
func buildAddons(ctx context.Context, dir string, addons []string, maxBytes int64) error {
	var names []string
	for _, addon := range addons {
		names = append(names, text.Line(path.Base(addon)))
	}
	_, err := buildStep{
		subject: text.List(names, 3), into: dir, maxBytes: maxBytes,
		accepts: func(name string) bool { return strings.HasPrefix(name, "node_modules/") },
		spec:    sandbox.Spec{Program: "sh", Args: slices.Concat([]string{"-c", rebuildScript, "sh", dir}, addons), Visible: []string{dir}},
	}.run(ctx)
	return err
}
