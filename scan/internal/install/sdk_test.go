package install

import (
	"os"
	"path"
	"testing"
	"testing/fstest"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestTheSDKIsReadFromTheInstalledTree(t *testing.T) {
	packages, _ := venvLayout()
	if path.Base(path.Dir(packages)) == "*" {
		packages = "venv/lib/python3.13/site-packages"
	}
	const official = "node_modules/@modelcontextprotocol/sdk/package.json"
	for _, c := range []struct {
		files        []string
		sdk, version string
	}{
		{[]string{official}, "@modelcontextprotocol/sdk", "1.2.3"},
		{[]string{official, "node_modules/fastmcp/package.json"}, "fastmcp", "1.2.3"},
		{[]string{"bundle/" + official}, "@modelcontextprotocol/sdk", "1.2.3"},
		{[]string{packages + "/mcp-1.9.0.dist-info/RECORD", packages + "/mcp_shop-3.0.dist-info/RECORD"}, "mcp", "1.9.0"},
		{[]string{packages + "/mcp-1.9.0.dist-info/RECORD", packages + "/fastmcp-2.1.dist-info/RECORD"}, "fastmcp", "2.1"},
		{[]string{"node_modules/shop/package.json", "bin/shop"}, "", ""},
	} {
		dir, tree := t.TempDir(), fstest.MapFS{}
		for _, name := range c.files {
			tree[name] = &fstest.MapFile{Data: []byte(`{"version": "1.2.3"}`)}
		}
		if err := os.CopyFS(dir, tree); err != nil {
			t.Fatal(err)
		}
		if got := describeInstall(dir, record{Bytes: 7}); got != (manifest.Installed{SDK: c.sdk, SDKVersion: c.version, Bytes: 7}) {
			t.Errorf("%q gave %+v", c.files, got)
		}
	}
}
