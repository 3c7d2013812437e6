package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// puppetImage unpacks an image whose one program is the puppet.
func puppetImage(t *testing.T) Spec {
	t.Helper()
	root, program := t.TempDir(), puppetSpec().Program
	files := map[string]string{"/usr/bin/puppet": program}
	// With cgo, the test binary needs the host's loader and libraries.
	libraries, _ := exec.Command("ldd", program).Output()
	for _, library := range regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1) {
		files[library] = library
	}
	for path, source := range files {
		content, err := os.ReadFile(source)
		if err == nil {
			err = os.Chmod(put(t, filepath.Join(root, path), string(content)), 0o700)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	link(t, "/usr/bin", filepath.Join(root, "tools"))
	return Spec{Root: root, Program: "puppet", Args: []string{puppetFlag}, Env: map[string]string{"PATH": "/absent:/tools"}}
}

func TestImageIsTheRoot(t *testing.T) {
	needSandbox(t)
	s := puppetImage(t)
	put(t, filepath.Join(s.Root, "app", "data"), "of the image")
	put(t, filepath.Join(s.Root, "etc", "settings"), "")
	mounted := put(t, filepath.Join(t.TempDir(), "mounted"), "")
	s.Dir, s.Mounts = "/app", []string{mounted}
	p := startPuppet(t, s)
	if got := p.can("read data"); got != "of the image" || p.Isolation.Level != "full" {
		t.Errorf("read %q under %+v", got, p.Isolation)
	}
	for _, order := range []string{"read /etc/settings", "read /etc/passwd", "read " + mounted, "write $HOME/file", "write /tmp/file"} {
		p.can(order)
	}
	for _, order := range []string{"write " + mounted, "read /bin/sh", "dial " + listen(t, "tcp", "127.0.0.1:0")} {
		p.cannot(order)
	}

	s.Program = "../tools/puppet"
	startPuppet(t, s).can("getwd")
	s.Program = "sh"
	if _, err := Start(t.Context(), s); !errors.Is(err, ErrNotFound) {
		t.Errorf("a program that only the host has gave %v", err)
	}
}

func TestImageGetsAWritableLayer(t *testing.T) {
	needSandbox(t)
	s := puppetImage(t)
	files := []string{"/app/data", "/tmp/app/code", "/home/notes/.profile", "/odd,upperdir=:name/file"}
	for _, file := range files {
		put(t, filepath.Join(s.Root, file), "of the image")
	}
	s.Env["HOME"] = "/home/notes"
	for range 2 {
		p := startPuppet(t, s)
		for _, file := range files {
			if got := p.can("read " + file); got != "of the image" {
				t.Errorf("a new server finds %q in %s", got, file)
			}
			p.can("write " + file)
		}
		if home := p.can("getenv HOME"); home != "/home/notes" {
			t.Errorf("the home is %s", home)
		}
		for _, file := range []string{"/new", "/app/new", "/etc/new", "/var/new"} {
			p.cannot("read " + file)
			p.can("write " + file)
		}
	}
	s.Env["HOME"] = "/absent"
	if p := startPuppet(t, s); p.can("getenv HOME") != p.Home {
		t.Error("a home that the image lacks was kept")
	}
}

func TestLinksInAnImageStayInIt(t *testing.T) {
	needSandbox(t)
	s, host := puppetImage(t), t.TempDir()
	put(t, filepath.Join(host, "secret"), "secret")
	// The warden builds the root while the host's files are under /old.
	for name, target := range map[string]string{
		"absolute": host, "usr/relative": strings.Repeat("../", 20) + host, "etc": "/old" + host, "var": "/old" + host, "throwaway": host, "tmp": host,
	} {
		link(t, target, filepath.Join(s.Root, name))
	}
	p := startPuppet(t, s)
	for _, dir := range []string{"/absolute", "/usr/relative", "/etc", "/var", "/throwaway", "/tmp"} {
		p.cannot("read " + dir + "/secret")
	}
	p.can("write /tmp/file")
	if entries, _ := os.ReadDir(host); len(entries) != 1 {
		t.Errorf("the host's folder now holds %v", entries)
	}

	for fd := 3; fd < 16; fd++ {
		s.Dir = fmt.Sprint("/proc/self/fd/", fd)
		if p := startPuppet(t, s); p.can("getwd") != p.Home {
			t.Errorf("%s is a way to the warden's descriptors", s.Dir)
		}
	}
	s.Program = "/proc/self/exe"
	if _, err := Start(t.Context(), s); !errors.Is(err, ErrNotFound) {
		t.Errorf("the scanner's own program gave %v", err)
	}
}

func TestImageNeedsTheFullSandbox(t *testing.T) {
	root := t.TempDir()
	for _, s := range []Spec{{Mode: "off"}, {Wrapper: []string{"env"}}, {Mode: "auto"}} {
		s.Root, s.Program = root, "true"
		if _, err := start(t.Context(), s, layers{}); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "image") {
			t.Errorf("%+v gave %v", s, err)
		}
	}
}
