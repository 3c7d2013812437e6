package diagnose

import (
	"strconv"
	"strings"
)

// An Obstacle is a cause of failure that no argument or variable would mend.
type Obstacle string

// These are the obstacles. A capture records them as its reason.
const (
	NeedsBuild    Obstacle = "needs-build"
	NeedsNetwork  Obstacle = "needs-network"
	OldRuntime    Obstacle = "old-runtime"
	BrokenPackage Obstacle = "broken-package"
	NeedsProgram  Obstacle = "needs-program"
	OtherPlatform Obstacle = "other-platform"
	Retired       Obstacle = "retired"
)

// MayComeFromDependencies reports whether older dependencies might remove the obstacle.
// That holds too if no obstacle was recognised.
func (o Obstacle) MayComeFromDependencies() bool {
	return o == "" || o == BrokenPackage || o == OldRuntime || o == NeedsBuild
}

var (
	unbuilt = lazy(`(?i)(cannot find module|no such file|cannot open|failed to load|error loading).*\.node\b|could not locate the bindings|no native build was found|` +
		`(cannot find|failed to load) native binding|ERR_DLOPEN_FAILED|was compiled against a different node|\bnpm rebuild\b|\bpostinstall\b|--ignore-scripts|did not initialize yet`)
	runtimeTooOld = lazy(`(?i)\b(requires?|needs?|minimum|unsupported)\b.{0,30}\b(node(\.?js)?|python)\b.{0,20}(\bversion\b|\d)|\b(node(\.?js)?|python) (version )?(>= ?)?v?\d[\d.]*\+?( or \w+)? is required|` +
		`no such built-in module|\b(markAsUncloneable|withResolvers|getBuiltinModule|fromAsync|groupBy|toSorted) is not a function`)
	wrongPlatform = lazy(`(?i)\b(only (runs?|works?|supported|available|supports) (on |for )?|requires? )(macos|mac os|os x|darwin|windows)\b|\b(macos|windows)[ -]only\b|` +
		`\bunsupported (platform|os|operating system)\b|\bnot supported on (linux|this platform)\b|no module named '(win32\w*|winreg|pythoncom|msvcrt|AppKit|Quartz|Foundation|objc)'|\bosascript ENOENT`)
	retirement     = lazy(`(?i)^\W*(\w+:\W*)?(this (mcp )?(package|server|project)|\S*mcp\S*) (is|has been|was) (now )?(deprecated|retired|discontinued|archived|sunset|no longer (maintained|supported|available))`)
	programMissing = lazy(`(?i)\bspawn(Sync)? \S+ ENOENT|\brequires (a )?(jdk|jre|java)\b|: (command )?not found$|\b(java|jdk|jvm|docker|ffmpeg|chrome|chromium|executable|binary|cli|installation)\b.{0,40}\b(not (be )?(found|installed)|is missing)|\bnot (found )?(in|on) (the |your )?\$?PATH\b`)
	unreachable    = lazy(`(?i)\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ECONNREFUSED|getaddrinfo|gaierror|fetch failed|failed to fetch|no such host|dial (tcp|udp)|` +
		`(failure in|temporary failure in) name resolution|name or service not known|network is unreachable|connection refused|could not resolve host|dns error|NameResolutionError|ConnectError)\b`)
)

// obstacleIn returns the first obstacle that any line shows, and that line.
func obstacleIn(lines []string) (Obstacle, string) {
	for _, known := range []struct {
		obstacle Obstacle
		shows    func(string) bool
	}{
		{OtherPlatform, wrongPlatform().MatchString},
		{NeedsBuild, unbuilt().MatchString},
		{OldRuntime, runtimeTooOld().MatchString},
		{BrokenPackage, broken().MatchString},
		{NeedsNetwork, unreachable().MatchString},
		{NeedsProgram, programMissing().MatchString},
		{Retired, retirement().MatchString},
	} {
		for _, line := range lines {
			if known.shows(line) && !isAsideOnly(line) {
				return known.obstacle, line
			}
		}
	}
	return "", ""
}

func isAsideOnly(line string) bool { return aside().MatchString(line) && !thrown().MatchString(line) }

var (
	connectionFailed = lazy(`(?i)\b((cannot|can't|could not|couldn't|unable to|failed to) (connect|reach|fetch)|connection (failed|error)|health.?check failed|unreachable|network error)\b`)
	localRefusal     = lazy(`(?i)\b(ECONNREFUSED|connection refused|connect call failed|connection attempts failed)\b`)
	missingValue     = lazy(`'NoneType'|\bnot NoneType\b|properties of undefined|Received undefined`)
)

// FailedToConnect reports whether output tells of any connection that could not be made.
func FailedToConnect(output string) bool {
	return unreachable().MatchString(output) || connectionFailed().MatchString(output)
}

// RefusedLocally reports whether output tells of a refused connection. In a sandbox
// with no network, only a loopback address can refuse one.
func RefusedLocally(output string) bool { return localRefusal().MatchString(output) }

// LacksValue reports whether a crash looks like the use of a variable that was not set.
func LacksValue(cause string) bool { return missingValue().MatchString(cause) }

var (
	// pythonFloor matches "requires Python 3.12" and "not supported on Python < 3.12".
	pythonFloor   = lazy(`(?i)\b(?:(?:requires?|needs?) python\W{0,4}|on python ?< ?|python ?>= ?)(3\.\d+)`)
	newerFeature  = lazy(`SyntaxError: |cannot import name \S+ from '(typing|enum|datetime|itertools|asyncio|warnings)'|No module named 'tomllib'`)
	removedModule = lazy(`No module named '(imp|distutils|asyncore|asynchat|cgi|audioop|imghdr|telnetlib|pipes|crypt)'`)
	pythonInPath  = lazy(`/python3\.(\d+)/`)
)

// PythonWanted returns the range of Python versions that a crash calls for, such
// as ">=3.12". It returns "" if the crash has no bearing on Python's version.
func PythonWanted(output string) string {
	said := strings.Join(meaningful(output), "\n")
	if floor := pythonFloor().FindStringSubmatch(said); floor != nil {
		return ">=" + floor[1]
	}
	if removedModule().MatchString(said) {
		return "<3.12"
	}
	if running := pythonInPath().FindStringSubmatch(output); running != nil && newerFeature().MatchString(said) {
		minor, _ := strconv.Atoi(running[1])
		return ">=3." + strconv.Itoa(minor+1)
	}
	return ""
}
