package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// makeScratch makes a throwaway home and temporary folder on the host.
func makeScratch() (scratch, home, temp string, err error) {
	if scratch, err = os.MkdirTemp("", "mcpsurvey-"); err != nil {
		return "", "", "", err
	}
	// Links are resolved because a server that quotes its folder quotes the real path.
	if resolved, err := realPath(scratch); err == nil {
		scratch = resolved
	}
	home, temp = filepath.Join(scratch, "home"), filepath.Join(scratch, "tmp")
	for _, dir := range []string{home, temp} {
		if err := os.Mkdir(dir, 0o700); err != nil {
			os.RemoveAll(scratch)
			return "", "", "", err
		}
	}
	return scratch, home, temp, nil
}

// environment returns the program's variables. hidden says that the sandbox hides the
// host's files. The server then gets the system's PATH in place of the scanner's.
func environment(s Spec, cmd *command, home, temp string, hidden bool) []string {
	if s.Trusted {
		env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
			name, _, _ := strings.Cut(variable, "=")
			_, given := s.Env[name]
			return given
		})
		for name, value := range s.Env {
			if value != "" {
				env = append(env, name+"="+value)
			}
		}
		return env
	}
	env := map[string]string{"HOME": home, "TMPDIR": temp, "LANG": "C.UTF-8", "USER": "server", "PATH": os.Getenv("PATH")}
	if hidden {
		env["PATH"] = systemPath
	}
	var inherited []string
	switch runtime.GOOS {
	case "darwin":
		env["LANG"] = "en_US.UTF-8"
	case "windows":
		maps.Copy(env, map[string]string{"USERPROFILE": home, "APPDATA": home, "LOCALAPPDATA": home, "TEMP": temp, "TMP": temp})
		inherited = []string{"SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT", "ProgramFiles", "PROCESSOR_ARCHITECTURE"}
	}
	if len(s.Wrapper) > 0 && text.OneOf(strings.TrimSuffix(filepath.Base(s.Wrapper[0]), ".exe"), "docker podman nerdctl") {
		// A container client needs the user's settings and images. It passes no variable into
		// the container unless told to.
		inherited = append(inherited, "HOME", "USER", "USERPROFILE", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
			"DBUS_SESSION_BUS_ADDRESS", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG", "DOCKER_CERT_PATH", "DOCKER_TLS_VERIFY",
			"CONTAINER_HOST", "CONTAINER_CONNECTION", "CONTAINERD_ADDRESS", "CONTAINERD_NAMESPACE")
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	if cmd.userBase != "" {
		env["PYTHONUSERBASE"] = cmd.userBase
	}
	if cmd.syncedProject || s.Root != "" && !s.Network {
		// uv run would first reinstall the project, which needs the network and write access.
		env["UV_NO_SYNC"] = "1"
	}
	maps.Copy(env, s.Env)
	first := cmd.shimmed
	if _, given := s.Env["PATH"]; hidden && !given {
		first = cmd.found
	}
	env["PATH"] = joinPath(slices.Concat(s.Path, first), env["PATH"])
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		variables = append(variables, name+"="+env[name])
	}
	return variables
}

// joinPath puts folders in front of a search path.
func joinPath(folders []string, rest string) string {
	return strings.Join(append(slices.Clone(folders), rest), string(filepath.ListSeparator))
}
