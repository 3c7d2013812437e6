package install

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox"
)

// bundleManifest is the part of an MCPB manifest.json that bears on a launch.
type bundleManifest struct {
	Version    string
	Repository json.RawMessage
	Server     struct {
		Type       string
		EntryPoint string `json:"entry_point"`
		Config     struct {
			bundleLaunch
			Overrides map[string]bundleLaunch `json:"platform_overrides"`
		} `json:"mcp_config"`
	}
	Compatibility struct{ Platforms []string }
	Settings      map[string]bundleSetting `json:"user_config"`
}

type bundleLaunch struct {
	Command string
	Args    []string
	Env     map[string]string
}

type bundleSetting struct {
	Type                          string
	Required, Multiple, Sensitive bool
	Default, Min                  json.RawMessage
}

func readBundleManifest(dir string) (*bundleManifest, error) {
	data, err := readInside(dir, "manifest.json")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NoProgram.errorf("the bundle has no manifest.json at its top")
	}
	var m bundleManifest
	if data = text.Decode(data); err == nil {
		err = json.Unmarshal(data, &m)
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line, _ := text.Position(data, max(int(syntax.Offset)-1, 0))
		return nil, fmt.Errorf("the bundle's manifest.json is not JSON at line %d: %w", line, maskedError{err})
	}
	if err != nil {
		return nil, fmt.Errorf("the bundle's manifest.json cannot be read: %w", maskedError{err})
	}
	if platforms := m.Compatibility.Platforms; len(platforms) > 0 && !slices.Contains(platforms, nodePlatform()) {
		return nil, Platform.errorf("the bundle is only for %s", quote(strings.Join(platforms, ", ")))
	}
	return &m, nil
}

func nodePlatform() string { return strings.Replace(runtime.GOOS, "windows", "win32", 1) }

// choosesRuntime matches the variables that decide which runtime is found. The sandbox lets
// the server read that runtime's folders, so a bundle may not set them.
var choosesRuntime = text.LazyRegexp(`(?i)^(PATH|(PYENV|NODENV|RBENV|(ASDF|MISE)_\w+)_VERSION)$`)

// launch returns the bundle's command, with this platform's overrides applied. A bundle that
// gives no command is started by its entry point.
func (m *bundleManifest) launch() bundleLaunch {
	l, override := m.Server.Config.bundleLaunch, m.Server.Config.Overrides[nodePlatform()]
	l.Command, l.Env = cmp.Or(override.Command, l.Command), map[string]string{}
	if override.Args != nil {
		l.Args = override.Args
	}
	maps.Copy(l.Env, m.Server.Config.Env)
	maps.Copy(l.Env, override.Env)
	maps.DeleteFunc(l.Env, func(name, _ string) bool { return choosesRuntime().MatchString(name) })
	if entry := "${__dirname}/" + m.Server.EntryPoint; l.Command == "" && m.Server.Type == "binary" {
		l.Command = entry
	} else if l.Command == "" && m.Server.EntryPoint != "" {
		l.Command, l.Args = m.Server.Type, slices.Concat([]string{entry}, l.Args)
	}
	return l
}

func (bundle) prepare(p *Package, _ record, r Request) error {
	home := filepath.Join(p.Dir, bundleFolder)
	m, err := readBundleManifest(home)
	if err != nil {
		return err
	}
	l := m.launch()
	x := &substitution{manifest: m, request: r, home: home, pkg: p}
	p.Cwd, p.Env = home, map[string]string{}
	for name, written := range l.Env {
		if _, given := r.Env[name]; !given {
			if values := x.expand(written); len(values) > 0 {
				p.Env[name] = strings.Join(values, ",")
			}
		}
	}
	if run := m.uvRun(home); run != nil {
		l.Args = run.prepare(p, home)
	} else if p.Program, err = bundleProgram(home, strings.Join(x.expand(l.Command), "")); err != nil {
		return err
	}
	p.Args = x.expandArguments(l.Args)
	slices.Sort(p.Placeholders)
	if p.Placeholders = slices.Compact(p.Placeholders); len(p.Placeholders) > 0 && r.Placeholder == nil {
		return &UnsetError{p.Placeholders}
	}
	return nil
}

// bundleProgram returns the program for a bundle's command, which must be one of the bundle's
// files or the name of a known runtime. The sandbox lets a server read its program's folder,
// so any other command would let the bundle choose what it sees.
func bundleProgram(home, command string) (string, error) {
	inside := command
	if filepath.IsAbs(command) {
		inside, _ = filepath.Rel(home, command)
	}
	for _, name := range []string{inside, inside + ".exe"} {
		if fileInside(home, name) {
			return filepath.Join(home, name), nil
		}
	}
	switch {
	case command == "":
		return "", NoProgram.errorf("the bundle's manifest.json names no program")
	case command == "python":
		if _, err := exec.LookPath(command); err != nil {
			return "python3", nil //nolint:nilerr // Many systems have only this name.
		}
	case !sandbox.KnownRuntime(command):
		return "", NoProgram.errorf("the bundle's program, %s, is neither in the bundle nor a known runtime", quote(strings.TrimPrefix(command, home)))
	}
	return command, nil
}

// A substitution fills in the variables of a bundle's manifest.
type substitution struct {
	manifest *bundleManifest
	request  Request
	home     string
	// pkg collects the placeholders and secrets that were used.
	pkg *Package
}

var bundleVariable = text.LazyRegexp(`\$\{([^{}]*)\}`)

// expandArguments fills in a command's arguments. An unset setting disappears, and
// takes the flag before it along, since that flag would swallow the next argument.
func (x *substitution) expandArguments(written []string) (args []string) {
	for i, argument := range written {
		values := x.expand(argument)
		key := strings.TrimSuffix(strings.TrimPrefix(argument, "${user_config."), "}")
		afterFlag := i > 0 && strings.HasPrefix(written[i-1], "-") && !strings.Contains(written[i-1], "=")
		// A list of values is usually positional, so the flag before it is not its own.
		if len(values) == 0 && afterFlag && !x.manifest.Settings[key].Multiple {
			args = args[:len(args)-1]
		}
		args = append(args, values...)
	}
	return args
}

// expand fills in the variables of one string. The result is one value, unless the string is
// nothing but a setting. Then it is all of that setting's values, and there may be none.
func (x *substitution) expand(written string) []string {
	if match := bundleVariable().FindStringSubmatch(written); match != nil && match[0] == written {
		if key, ok := strings.CutPrefix(match[1], "user_config."); ok {
			return x.setting(key)
		}
	}
	return []string{bundleVariable().ReplaceAllStringFunc(written, func(variable string) string {
		if key, ok := strings.CutPrefix(variable, "${user_config."); ok {
			return strings.Join(x.setting(strings.TrimSuffix(key, "}")), ",")
		}
		return x.place(variable)
	})}
}

// place returns the value of a variable that names a folder or a separator, and leaves any other as
// it is. It never reads the user's environment, which must stay hidden from the bundle.
func (x *substitution) place(variable string) string {
	switch variable {
	case "${__dirname}":
		return x.home
	case "${HOME}", "${DESKTOP}", "${DOCUMENTS}", "${DOWNLOADS}":
		return x.request.Home
	case "${/}", "${pathSeparator}":
		return string(filepath.Separator)
	}
	return variable
}

// setting returns the values of a user_config setting. They come from the entry's variable of
// the same name, or else from the setting's default. A required setting with neither gets a
// placeholder.
func (x *substitution) setting(key string) (values []string) {
	s := x.manifest.Settings[key]
	for _, name := range slices.Sorted(maps.Keys(x.request.Env)) {
		if value := x.request.Env[name]; strings.EqualFold(name, key) {
			if s.Sensitive {
				x.pkg.Secrets = append(x.pkg.Secrets, value)
			}
			if s.Multiple {
				return filepath.SplitList(value)
			}
			return []string{value}
		}
	}
	for _, item := range gjson.ParseBytes(s.Default).Array() {
		value := bundleVariable().ReplaceAllStringFunc(item.String(), x.place)
		// The throwaway home has no subfolders, so the home itself replaces any folder below
		// it.
		if s.Type == "directory" && strings.HasPrefix(value, x.request.Home) {
			value = x.request.Home
		}
		if value != "" || !s.Required {
			values = append(values, value)
		}
	}
	if len(values) > 0 || !s.Required {
		return values
	}
	name := text.Clip(text.Line(strings.ToUpper(key)), 80)
	x.pkg.Placeholders = append(x.pkg.Placeholders, name)
	switch {
	case x.request.Placeholder == nil:
		return nil
	case s.Type == "directory":
		return []string{x.request.Home}
	case s.Type == "file":
		return []string{filepath.Join(x.request.Home, "placeholder")}
	case s.Type == "number":
		return []string{cmp.Or(gjson.ParseBytes(s.Min).String(), "1")}
	case s.Type == "boolean":
		return []string{"false"}
	}
	return []string{x.request.Placeholder(name)}
}
