package corpus

import (
	"fmt"
	"strings"
	"testing"
)

func TestPythonKeysAndTheirUvxSpellings(t *testing.T) {
	for written, want := range map[string]string{
		"pypi = 'a'\nwith = ['mcp < 2', 'b@1.0']\npython = '3.13'\nmodule = 'a.server'": "pypi [mcp<2 b==1.0] 3.13 a.server  []",
		"command = 'uvx --with mcp<2,>=1,b[x,y] -w c --python=python3.12 a x'":          "pypi [mcp<2,>=1 b[x,y] c] 3.12   [x]",
		"command = 'uvx --from a==1.0 python -u -m a.server --stdio'":                   "pypi []  a.server  [--stdio]",
		"pypi = 'a'\nbin = 'python3'\nargs = ['-m', 'a']":                               "pypi []  a  []",
		"command = 'uvx --python /usr/bin/python3 --from a tool'":                       "pypi []   tool []",
		"command = 'uvx --with b a'\nnetwork = true":                                    "command []    [--with b a]",
	} {
		e := mustParse(t, server+written).Entries[0]
		if got := fmt.Sprintf("%s %v %s %s %s %v", e.Kind, e.With, e.Python, e.Module, e.Bin, e.Args); got != want {
			t.Errorf("%s: got %q, want %q", written, got, want)
		}
	}
}

func TestPythonKeysTakeNoOptionPathOrAddress(t *testing.T) {
	for _, key := range []string{"with", "python", "module"} {
		for _, bad := range []string{"-e", "--index-url=x", "https://h/a.whl", "a @ https://h/a", "git+ssh://h/a", "./a", "/bin/python3", "a>=1.whl", "a@1x", "a b", "a;b", `a\n-e`, "${X}", ""} {
			_, err := Parse("c.toml", fmt.Appendf(nil, "%spypi = 'a'\n%s = \"%s\"", server, key, bad), environment())
			if err == nil || !strings.Contains(err.Error(), `c.toml:4: server "a": `+key) {
				t.Errorf("%s = %q: got %v", key, bad, err)
			}
		}
	}
}

func TestUvProjectFolderIsReadable(t *testing.T) {
	project := t.TempDir()
	command := fmt.Sprintf("%scommand = 'uv'\nargs = ['--directory', '%s', 'run', 'a']\n", server, project)
	if e := mustParse(t, command).Entries[0]; len(e.Mounts) != 1 || e.Mounts[0] != project {
		t.Errorf("got the mounts %v", e.Mounts)
	}
	if e := mustParse(t, command+"cwd = '.'").Entries[0]; len(e.Mounts) > 0 {
		t.Errorf("an entry with a cwd got the mounts %v", e.Mounts)
	}
}

func TestVendorRepositoryAndInstallLimit(t *testing.T) {
	const plain = server + "npm = 'a'\n"
	c := mustParse(t, plain+"vendor = 'Ledger Ltd'\nrepository = 'https://example.org/ledger/mcp'")
	if e := c.Entries[0]; e.Vendor != "Ledger Ltd" || e.Repository != "https://example.org/ledger/mcp" || c.Hash != mustParse(t, plain).Hash {
		t.Errorf("got %+v, or the hash changed", e)
	}
	c = mustParse(t, plain+"max_install = '6GB'")
	if c.Entries[0].Limits.InstallBytes != 6<<30 || c.Hash == mustParse(t, plain).Hash {
		t.Errorf("got %+v, or the hash stayed", c.Entries[0].Limits)
	}
	for _, bad := range []string{"javascript:alert(1)", "https://user:secret@example.org/a", "example"} {
		if _, err := Parse("c.toml", []byte(plain+"repository = '"+bad+"'"), environment()); err == nil || strings.Contains(err.Error(), bad+"\n") {
			t.Errorf("%s: got %v", bad, err)
		}
	}
}
