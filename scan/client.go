package scan

import (
	"cmp"
	"net/http"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// ErrBlocked is wrapped by the error of a request to an address that may not be contacted.
var ErrBlocked = web.ErrBlocked

// HTTPClient returns a client for URLs that a third party names. Like a scan, it refuses
// private addresses. It follows at most five redirects, none from https to http, and sets no
// time limit. Of the options it uses AllowPrivate, AllowLoopback and Version.
func HTTPClient(o Options) *http.Client {
	return web.Client(web.Options{AllowPrivate: o.AllowPrivate, AllowLoopback: o.AllowLoopback, UserAgent: o.userAgent()})
}

func (o Options) userAgent() string { return "mcpsurvey/" + cmp.Or(o.Version, "dev") }
