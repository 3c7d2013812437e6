package install

import (
	"debug/buildinfo"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// These list the libraries that MCP servers are built on. A framework comes before
// the official SDK that it wraps, because its defaults decide a server's hints.
var (
	nodeSDKs   = []string{"fastmcp", "mcp-framework", "xmcp", "tmcp", "@modelcontextprotocol/server", "@modelcontextprotocol/sdk"}
	pythonSDKs = []string{"fastmcp", "mcp"}
	goSDKs     = []string{
		"github.com/mark3labs/mcp-go", "github.com/metoro-io/mcp-golang", "github.com/ThinkInAIXYZ/go-mcp", "github.com/modelcontextprotocol/go-sdk",
	}
)

// describeInstall reads the SDK from the files in dir, so it also works on an install that an
// older mcpsurvey cached. The SDK stays empty for an image, and for a package that has its SDK
// bundled into its own files.
func describeInstall(dir string, installed record) manifest.Installed {
	const maxVersionLength = 64
	for _, find := range []func(string) (name, version string){nodeSDK, pythonSDK, goSDK} {
		if name, version := find(dir); name != "" {
			return manifest.Installed{SDK: name, SDKVersion: text.Clip(text.Line(version), maxVersionLength), Bytes: installed.Bytes}
		}
	}
	return manifest.Installed{Bytes: installed.Bytes}
}

func nodeSDK(dir string) (name, version string) {
	for _, name := range nodeSDKs {
		for _, home := range []string{".", bundleFolder, bundleFolder + "/server"} {
			if data, err := readInside(dir, path.Join(home, "node_modules", name, "package.json")); err == nil {
				return name, gjson.GetBytes(data, "version").Str
			}
		}
	}
	return "", ""
}

func pythonSDK(dir string) (name, version string) {
	packages, _ := venvLayout()
	for _, name := range pythonSDKs {
		for _, site := range []string{packages, bundleFolder + "/lib", bundleFolder + "/server/lib"} {
			// The pattern is valid, and Glob ignores folders that it cannot read.
			if found, _ := fs.Glob(os.DirFS(dir), site+"/"+name+"-*.dist-info"); len(found) > 0 {
				return name, strings.TrimSuffix(strings.TrimPrefix(path.Base(found[0]), name+"-"), ".dist-info")
			}
		}
	}
	return "", ""
}

func goSDK(dir string) (name, version string) {
	programs, _ := os.ReadDir(filepath.Join(dir, "bin"))
	if len(programs) != 1 {
		return "", ""
	}
	info, err := buildinfo.ReadFile(filepath.Join(dir, "bin", programs[0].Name()))
	if err != nil {
		return "", ""
	}
	for _, name := range goSDKs {
		for _, module := range info.Deps {
			if module.Path == name || strings.HasPrefix(module.Path, name+"/v") {
				return name, module.Version
			}
		}
	}
	return "", ""
}
