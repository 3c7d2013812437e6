package launcher

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	const plain, refused = "|||| []", "refused"
	for command, want := range map[string]string{
		"npx -y a":                              "npm|a||| []",
		"npx --yes --quiet @s/a@1.2 -y --x":     "npm|@s/a|1.2|| [-y --x]",
		`C:\node\NPX.cmd a@next`:                "npm|a|next|| []",
		"cmd.exe /d /C npx -y a@^1":             "npm|a|^1|| []",
		"npx -p a@1.0.0 tool x":                 "npm|a|1.0.0|tool| [x]",
		"npx --package=a -- tool":               "npm|a||tool| []",
		"npm exec a -- --x":                     "npm|a||| [--x]",
		"pnpm dlx a@latest":                     "npm|a|latest|| []",
		"uvx a==1.2 x":                          "pypi|a|1.2|| [x]",
		"uvx -p 3.12 a@1.2rc1":                  "pypi|a|1.2rc1|| []",
		"uv tool run --from a[cli,x]>=1,<2 cli": "pypi|a[cli,x]|>=1,<2|cli| []",

		"node a.js": plain, "npm start": plain, "npx ./dir": plain, "npx a.tgz": plain, "npx --no-install a": plain, "uvx --from . a": plain,

		"npx": refused, "npx -y": refused, "npx user/repo": refused, "npx a@npm:b": refused, "npx a@file:../b": refused, "npx a@${V}": refused,
		"npx --registry https://r a": refused, "npx -p a -p b c": refused, "npx -p a ../b": refused, "uvx --with ./b a": refused, "uvx --novel a": refused,
	} {
		p, err := Parse(strings.Fields(command))
		got := fmt.Sprintf("%s|%s|%s|%s| %v", p.Registry, p.Name, p.Version, p.Bin, p.Args)
		if err != nil {
			got = refused
		}
		if got != want {
			t.Errorf("%s: got %s (%v), want %s", command, got, err, want)
		}
	}
}

func TestFetched(t *testing.T) {
	for _, tc := range []struct {
		argv   []string
		name   string
		pinned bool
	}{
		{[]string{"npx -y a@1.2.3"}, "a", true},
		{[]string{"npx", "a@1.2"}, "a", false},
		{[]string{"env", "A=1", "uvx", "--with", "b", "a==1.2"}, "a", true},
		{[]string{"bash", "-lc", "cd x && npx -y a"}, "a", false},
		{[]string{"uvx", "--from", "git+https://h/r", "a"}, "git+https://h/r", false},
		{[]string{"uvx", "--from", "git+https://h/r@0123abc", "a"}, "git+https://h/r", true},
		{[]string{"docker", "run", "-i", "--rm", "-e", "TOKEN", "h:5000/image", "stdio"}, "h:5000/image", false},
		{[]string{"podman", "run", "-it", "--name", "x", "image:1.4"}, "image", true},
		{[]string{"node", "server.js"}, "", false},
	} {
		if p, _ := Fetched(tc.argv); p.Name != tc.name || p.Pinned() != tc.pinned {
			t.Errorf("%q: got %+v, pinned %t", tc.argv, p, p.Pinned())
		}
	}
}
