package diagnose

import (
	"slices"
	"strings"
)

var (
	loopbackAddress = lazy(`(?i)(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]|\s:{0,2}):(\d{2,5})\b(/[\w/.~-]*)?`)
	portInWords     = lazy(`(?i)\bport\W{1,3}(\d{2,5})\b`)
	healthPath      = lazy(`(?i)^(GET|HEAD) (\S*/(_?health\w*|ping|status|ready\w*|live\w*|heartbeat|version))?/?$`)
)

// LoopbackAddresses returns the URLs at which a server may speak MCP, judging by
// the addresses and ports in its log. The likeliest come first.
func LoopbackAddresses(log string) (urls []string) {
	const maxURLs = 12
	var logged, usual []string
	for _, match := range slices.Concat(loopbackAddress().FindAllStringSubmatch(log, maxURLs), portInWords().FindAllStringSubmatch(log, maxURLs)) {
		origin := "http://127.0.0.1:" + match[1]
		if len(match) > 2 && len(match[2]) > 1 {
			logged = append(logged, origin+strings.TrimRight(match[2], "."))
		}
		usual = append(usual, origin+"/mcp", origin+"/sse", origin+"/")
	}
	for _, address := range slices.Concat(logged, usual) {
		if len(urls) < maxURLs && !slices.Contains(urls, address) {
			urls = append(urls, address)
		}
	}
	return urls
}

// IsHealthCheck reports whether a request, written as in "GET /health", only asks
// whether a service is up.
func IsHealthCheck(request string) bool { return healthPath().MatchString(request) }
