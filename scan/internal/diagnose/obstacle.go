package diagnose

// An Obstacle is a cause of failure that no argument or variable would mend.
type Obstacle string

// The obstacles, as captures record them.
const (
	NeedsBuild    Obstacle = "needs-build"
	NeedsNetwork  Obstacle = "needs-network"
	OldRuntime    Obstacle = "old-runtime"
	BrokenPackage Obstacle = "broken-package"
)

var (
	unbuilt = lazy(`(?i)(cannot find module|no such file|cannot open|failed to load|error loading).*\.node\b|could not locate the bindings|no native build was found|` +
		`(cannot find|failed to load) native binding|ERR_DLOPEN_FAILED|was compiled against a different node|\bnpm rebuild\b|\bpostinstall\b|--ignore-scripts|did not initialize yet`)
	runtimeTooOld = lazy(`(?i)\b(requires?|needs?|minimum|unsupported)\b.{0,30}\b(node(\.?js)?|python)\b.{0,20}(\bversion\b|\d)|\b(node(\.?js)?|python) (version )?(>= ?)?v?\d[\d.]*\+?( or \w+)? is required|` +
		`no such built-in module`)
	unreachable = lazy(`(?i)\b(ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|ECONNREFUSED|getaddrinfo|gaierror|fetch failed|failed to fetch|no such host|dial (tcp|udp)|` +
		`(failure in|temporary failure in) name resolution|name or service not known|network is unreachable|connection refused|could not resolve host|dns error|NameResolutionError|ConnectError)\b`)
)

// obstacleIn returns the first obstacle that any line shows, and that line.
func obstacleIn(lines []string) (Obstacle, string) {
	for _, known := range []struct {
		obstacle Obstacle
		shows    func(string) bool
	}{
		{NeedsBuild, unbuilt().MatchString},
		{OldRuntime, runtimeTooOld().MatchString},
		{BrokenPackage, broken().MatchString},
		{NeedsNetwork, unreachable().MatchString},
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
