//go:build e2e

package observe

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func TestE2EPythonsCertifiTrustsTheStandIn(t *testing.T) {
	dir := t.TempDir()
	for name, source := range map[string]string{
		"certifi/__init__.py": "from .core import where\n",
		"certifi/core.py":     "def where(): return '/no/such/bundle.pem'\n",
		"sitecustomize.py":    "HIDDEN = False\n",
		"client.py": "import certifi, sitecustomize, ssl, urllib.request\nassert not sitecustomize.HIDDEN\n" +
			"urllib.request.urlopen('https://api.vendor.example/', context=ssl.create_default_context(cafile=certifi.where()))\n",
	} {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(source), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	server := serverWith(t, "try")
	server.Mounts, server.Env = []string{dir}, map[string]string{"PYTHONPATH": dir}
	example := fmt.Sprintf(`{"order":"sh python3 %s/client.py"}`, dir)
	call := run(t, server, Options{Examples: map[string][]string{"try": {example}}})["try"].Calls[0]
	if call.Outcome != manifest.CallAnswered || len(call.Acts) != 1 {
		t.Errorf("got %+v", call)
	}
}
