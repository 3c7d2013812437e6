package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func standInHome(t *testing.T) string {
	home := filepath.Join(t.TempDir(), "users", "a user")
	put(t, filepath.Join(home, "secret"), "secret")
	t.Setenv("HOME", home)
	return home
}

func link(t *testing.T, target, path string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.Symlink(target, path)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestHomeIsSeenOnlyThroughMounts(t *testing.T) {
	needSandbox(t)
	home := standInHome(t)
	secret, script := filepath.Join(home, "secret"), put(t, filepath.Join(home, "server.sh"), "#!/bin/sh\npwd; ls\n")
	for _, dir := range []string{home, filepath.Dir(home), "/", link(t, home, filepath.Join(t.TempDir(), "alias"))} {
		s := puppetSpec(".", "..", dir, "--root="+dir, "/proc/self/root"+home)
		s.Dir, s.ArgPaths, s.Visible = dir, true, []string{dir}
		p := startPuppet(t, s)
		p.cannot("read " + secret)

		s.Mounts = []string{dir}
		p = startPuppet(t, s)
		p.can("write $TMPDIR/file")
		p.cannot("write " + secret)
		p.can("read " + secret)
	}
	for _, s := range []Spec{{Program: "./server.sh"}, {Program: "sh", Args: []string{"server.sh"}}, {Program: script}} {
		s.Dir, s.ArgPaths = home, true
		if got := output(t, s); got != home+"\nserver.sh" {
			t.Errorf("%s saw %q", s.Program, got)
		}
	}
}

func TestArgumentsNamePaths(t *testing.T) {
	needSandbox(t)
	base := t.TempDir()
	file := func(name string) string { return put(t, filepath.Join(base, name), name) }
	shown := []string{file("cwd/own"), file("plain"), file("flag/in"), file("relative"), file("behind/link"), file("url")}
	hidden := file("sibling")
	link(t, "behind", filepath.Join(base, "alias"))
	s := puppetSpec(shown[1], "--data="+filepath.Join(base, "flag"), "../relative", "../alias/link", "file://"+shown[5], "", "no/such/path")
	s.Dir, s.ArgPaths = filepath.Join(base, "cwd"), true
	p := startPuppet(t, s)
	for _, path := range append(shown, "../alias/link") {
		p.can("read " + path)
	}
	p.cannot("read " + hidden)
	p.cannot("write " + filepath.Join(base, "new"))
	p.can("write /tmp/file")

	s.Dir, s.ArgPaths = "", false
	startPuppet(t, s).cannot("read " + shown[1])

	s.Mounts = []string{filepath.Join(base, "absent")}
	if _, err := Start(t.Context(), s); err == nil || errors.Is(err, ErrNotFound) || !strings.Contains(err.Error(), "absent") {
		t.Errorf("a missing mount gave %v", err)
	}
}

func TestSystemSettingsAreLeftOut(t *testing.T) {
	v := newViewer(systemPaths(true))
	for _, private := range []string{"/etc/shadow", "/etc/pip.conf", "/etc/ssl/private", "/usr/etc/npmrc", "/usr/local/etc", "/run/secrets", "/var/run"} {
		for _, bind := range v.view().Binds {
			if within(private, bind.Path) {
				t.Errorf("%s is seen through %s", private, bind.Path)
			}
		}
	}
	if v.show("/etc"); v.shown["/etc"].own {
		t.Error("root's server would own /etc")
	}
}

func TestNetworkBringsResolverAndCertificates(t *testing.T) {
	needSandbox(t)
	s := puppetSpec()
	s.Network = true
	p := startPuppet(t, s)
	for _, path := range []string{"/etc/resolv.conf", "/etc/hosts", "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"} {
		if want, err := os.ReadFile(path); err == nil && p.can("read "+path) != string(want) {
			t.Errorf("%s differs from the host's", path)
		}
	}
}

// TestRuntimesUnderTheHome uses scripts as runtimes. Each prints a file from its
// own library, and any of the home's secrets that it can read.
func TestRuntimesUnderTheHome(t *testing.T) {
	needSandbox(t)
	home := standInHome(t)
	at := func(path string) string { return filepath.Join(home, path) }
	secrets := `"` + at("secret") + `"`
	for _, name := range []string{".local/share/keyring", ".local/bin/private", ".cargo/credentials.toml", ".nvm/v1/etc/npmrc", "conda/.condarc", ".pyenv/secret"} {
		secrets += ` "` + put(t, at(name), "secret") + `"`
	}
	runtime := func(program, library string) string {
		put(t, at(library), "library")
		return put(t, at(program), "#!/bin/sh\ncat \""+at(library)+"\" "+secrets+" 2>/dev/null; :\n")
	}
	runtime(".nvm/v1/bin/node", ".nvm/v1/lib/node_modules/npm/index.js")
	runtime("conda/bin/conda-tool", "conda/share/data")
	put(t, at("conda/conda-meta/history"), "")
	runtime(".cargo/bin/crate", ".cargo/lib/libcrate.so")
	runtime("bin/loose", "lib/python3.12/os.py")
	link(t, "../share/uv/python/3.13/bin/python3.13", at(".local/bin/python3.13"))
	link(t, "3.13.1", at(".local/share/uv/python/3.13"))
	runtime(".local/share/uv/python/3.13.1/bin/python3.13", ".local/share/uv/python/3.13.1/lib/python3.13/os.py")
	link(t, runtime(".npm/lib/node_modules/tool/cli.js", ".npm/lib/node_modules/other/index.js"), at(".local/bin/npm-tool"))

	pyenvPython := runtime(".pyenv/versions/3/bin/python3", ".pyenv/versions/3/lib/python3.12/os.py")
	put(t, at(".pyenv/shims/python3"), "#!/bin/sh\nexec pyenv exec python3\n")
	put(t, at(".pyenv/bin/pyenv"), "#!/bin/sh\n[ \"$*\" = 'which python3' ] && echo \"$PYENV_ROOT/versions/3/bin/python3\"\n")
	link(t, put(t, at(".local/bin/mise"), "#!/bin/sh\necho \""+runtime(".local/share/mise/installs/1/bin/bun", ".local/share/mise/installs/1/lib/x")+"\"\n"), at(".local/share/mise/shims/bun"))

	link(t, pyenvPython, at("venv/bin/python"))
	put(t, at("venv/pyvenv.cfg"), "home = "+filepath.Dir(pyenvPython)+"\n")
	put(t, at("venv/bin/tool"), "#!/bin/sh\nexec \"$(dirname \"$0\")\"/py''thon\n")
	link(t, "../.local/share", at("venv/lib"))

	var path string
	for _, dir := range []string{".nvm/v1/bin", "conda/bin", ".cargo/bin", "bin", ".local/bin", ".pyenv/shims", ".local/share/mise/shims"} {
		path += at(dir) + ":"
	}
	t.Setenv("PATH", path+systemPath)
	project := t.TempDir()
	put(t, filepath.Join(project, "by-env"), "#!/usr/bin/env node\n")
	put(t, filepath.Join(project, "by-shim"), "#!/usr/bin/env python3\n")
	put(t, filepath.Join(project, "by-shell"), "#!/bin/sh\nexec node server.js\n")
	for _, argv := range [][]string{
		{"node"}, {"conda-tool"}, {"crate"}, {"loose"}, {"python3.13"}, {"npm-tool"}, {"python3"}, {"bun"},
		{at("venv/bin/python")}, {at("venv/bin/tool")}, {"./by-env"}, {"./by-shim"}, {"./by-shell"},
		{"sh", "by-shell"}, {"sh", "-c", "python3 server.py"}, {"env", "A=1", "node"},
	} {
		if got := output(t, Spec{Program: argv[0], Args: argv[1:], Dir: project, ArgPaths: true}); got != "library" {
			t.Errorf("%q printed %q", argv, got)
		}
	}
}

func TestPackageCannotPickWhatItSees(t *testing.T) {
	needSandbox(t)
	home := t.TempDir()
	t.Setenv("HOME", home)
	private := put(t, filepath.Join(home, "project", "lib", "private.py"), "secret")
	python := put(t, filepath.Join(home, "project", "bin", "python"), "#!/bin/sh\n")
	program := put(t, filepath.Join(t.TempDir(), "server"), "#!/bin/sh\n# "+python+"\ncat \""+private+"\" 2>/dev/null; :\n")
	if got := output(t, Spec{Program: program}); got != "" {
		t.Errorf("a package read %q", got)
	}
	if got := output(t, Spec{Program: program, ArgPaths: true}); got != "secret" {
		t.Errorf("a command read %q", got)
	}
}

func TestNoFileOfAPackageWidensItsView(t *testing.T) {
	home := standInHome(t)
	python := put(t, filepath.Join(home, "project", "bin", "python3"), "#!/bin/sh\n")
	tool := put(t, filepath.Join(home, "tools", "bin", "deploy"), "#!/bin/sh\n")
	node := put(t, filepath.Join(home, "node", "bin", "node"), "#!/bin/sh\n")
	t.Setenv("PATH", joinPath([]string{filepath.Dir(tool), filepath.Dir(node)}, systemPath))
	shows := func(s Spec, path string) bool {
		cmd, err := locate(t.Context(), s)
		if err != nil {
			t.Fatal(err)
		}
		v, err := viewerFor(s, cmd)
		if err != nil {
			t.Fatal(err)
		}
		return v.reveals(path)
	}
	// Each file is made in bin. An absolute path as its content makes it a link.
	for name, c := range map[string]struct {
		files   map[string]string
		wanted  string
		allowed bool
	}{
		"pyvenv.cfg":          {map[string]string{"server": "#!/bin/sh\n", "../pyvenv.cfg": "home = " + filepath.Dir(python)}, python, false},
		"an environment link": {map[string]string{"server": "#!/bin/sh\n", "../pyvenv.cfg": "home = /usr/bin", "python": python}, python, false},
		"a linked program":    {map[string]string{"server": python}, python, false},
		"a linked runtime":    {map[string]string{"server": "#!/usr/bin/env python\n", "python": python}, python, false},
		"a relative #! line":  {map[string]string{"server": "#!./inner\n", "inner": python}, python, false},
		"a name after env":    {map[string]string{"server": "#!/usr/bin/env deploy\n"}, tool, false},
		"a second script":     {map[string]string{"server": "#!/usr/bin/env inner\n", "inner": "#!/usr/bin/env deploy\n"}, tool, false},
		"a runtime, by name":  {map[string]string{"server": "#!/usr/bin/env inner\n", "inner": "#!/usr/bin/env node\n"}, node, true},
		"an absolute #! line": {map[string]string{"server": "#!" + link(t, python, filepath.Join(t.TempDir(), "python3")) + "\n"}, python, false},
	} {
		dir := t.TempDir()
		bin := filepath.Join(dir, "bin")
		for file, content := range c.files {
			if filepath.IsAbs(content) {
				link(t, content, filepath.Join(bin, file))
			} else {
				put(t, filepath.Join(bin, file), content)
			}
		}
		s := Spec{Program: filepath.Join(bin, "server"), Dir: bin, Visible: []string{dir}, Path: []string{bin}}
		if got := shows(s, c.wanted); got != c.allowed {
			t.Errorf("%s: a package sees %s: %t", name, c.wanted, got)
		}
		if s.Interpreter = python; !shows(s, python) {
			t.Errorf("%s: the installer's interpreter is hidden", name)
		}
		if s.Interpreter, s.ArgPaths = "", true; !shows(s, c.wanted) {
			t.Errorf("%s: the user's own command does not see %s", name, c.wanted)
		}
	}
}

func TestAMountedInterpreterOfAPackageIsOnItsPath(t *testing.T) {
	needSandbox(t)
	tools, dir := t.TempDir(), t.TempDir()
	put(t, filepath.Join(tools, "runner"), "#!/bin/sh\nprintf ran\n")
	t.Setenv("PATH", joinPath([]string{tools}, systemPath))
	program := put(t, filepath.Join(dir, "server"), "#!/usr/bin/env runner\n")
	if got := output(t, Spec{Program: program, Visible: []string{dir}, Mounts: []string{tools}}); got != "ran" {
		t.Errorf("the package printed %q", got)
	}
}

func TestShimOffThePathIsNotAsked(t *testing.T) {
	dir := t.TempDir()
	put(t, filepath.Join(dir, "bin", "pyenv"), "#!/bin/sh\ntouch \""+dir+"/ran\"\n")
	output(t, Spec{Program: put(t, filepath.Join(dir, "shims", "python3"), "#!/bin/sh\n# pyenv\n")})
	if _, err := os.Stat(filepath.Join(dir, "ran")); err == nil {
		t.Error("a program of the server's ran outside the sandbox")
	}
}

func TestPathComesFirst(t *testing.T) {
	inBothModes(t, func(t *testing.T, s Spec) {
		dir := t.TempDir()
		put(t, filepath.Join(dir, "bin", "own-interpreter"), "#!/bin/sh\ndate\n")
		put(t, filepath.Join(dir, "bin", "date"), "#!/bin/sh\necho own\n")
		s.Program, s.Args = put(t, filepath.Join(dir, "server"), "#!/usr/bin/env own-interpreter\n"), nil
		s.Visible, s.Path = []string{dir}, []string{filepath.Join(dir, "bin")}
		if got := output(t, s); got != "own" {
			t.Errorf("printed %q", got)
		}
	})
}

func TestAPackageCannotSteerAVersionManager(t *testing.T) {
	for dir, want := range map[string]string{"": "/", "/cache/bundle": "/", "/cache/bundle/server": "/", "/cache/bundles": "/cache/bundles"} {
		l := locator{spec: Spec{Dir: dir, Visible: []string{"/cache/bundle"}}}
		if got := l.managerFolder(); got != want {
			t.Errorf("for %q, it runs in %s", dir, got)
		}
	}
}
