package code

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// maxSearchedBytes limits how much of a wrapper's dependencies is searched for the tools' names.
const maxSearchedBytes = 128 << 20

// foundAny reports whether any tool has an excerpt.
func foundAny(code *manifest.Code) bool {
	return slices.ContainsFunc(code.Tools, func(tool manifest.ToolCode) bool { return tool.Missing == "" })
}

// readWrapped is for an npm package that has no handlers, because it only starts a server that
// its dependencies hold. modules is the folder node_modules. It returns the wrapper's own
// result if the dependencies have no handlers either.
func readWrapped(ctx context.Context, modules, wrapper string, source Source, tools []manifest.Tool, own *manifest.Code) (*manifest.Code, error) {
	root, err := os.OpenRoot(modules)
	if err != nil {
		return own, nil //nolint:nilerr // The wrapper's result already says that nothing was found.
	}
	defer root.Close()
	source.Folder, source.Entry, source.OnlyFiles = root.FS(), "", true
	source.Files = wrappedFiles(ctx, source.Folder, wrapper, tools)
	if code, err := Read(ctx, source, tools); err != nil || foundAny(code) {
		return code, err
	}
	return own, nil
}

// wrappedFiles returns the source of the wrapper's direct dependencies that name its tools.
func wrappedFiles(ctx context.Context, modules fs.FS, wrapper string, tools []manifest.Tool) (files []string) {
	// Any package may happen to hold a name that is one ordinary word.
	var names []string
	for _, tool := range tools {
		if strings.ContainsAny(tool.Name, separators) || tool.Name != strings.ToLower(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	description, _ := fs.ReadFile(modules, path.Join(wrapper, "package.json"))
	room := int64(maxSearchedBytes)
	for _, dependency := range gjson.GetBytes(description, "dependencies.@keys").Array() {
		folder, err := fs.Sub(modules, dependency.Str)
		if err != nil {
			continue
		}
		own := slices.DeleteFunc(sourceFiles(folder), isTest)
		namesTools := slices.ContainsFunc(own, func(name string) bool {
			info, err := fs.Stat(folder, name)
			if err != nil || ctx.Err() != nil || info.Size() > min(room, maxProjectBytes) {
				return false
			}
			room -= info.Size()
			data, _ := fs.ReadFile(folder, name)
			return quotesAny(string(data), names)
		})
		for i := 0; namesTools && i < len(own); i++ {
			files = append(files, path.Join(dependency.Str, own[i]))
		}
	}
	return files
}

// quotesAny reports whether one of the names is a whole string in the source.
func quotesAny(source string, names []string) bool {
	const maxNames = 50
	return slices.ContainsFunc(names[:min(len(names), maxNames)], func(name string) bool {
		return strings.Contains(source, `"`+name+`"`) || strings.Contains(source, `'`+name+`'`)
	})
}
