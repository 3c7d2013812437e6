package scan

import (
	"cmp"
	"net/http"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// ErrBlocked is in the error of a request that the address guard refused.
var ErrBlocked = web.ErrBlocked

// HTTPClient returns a client behind the address guard of a scan, for URLs that
// a third party names. It follows at most five redirects, none from https to
// http, and sets no time limit. Of the options it uses AllowPrivate,
// AllowLoopback and Version.
func HTTPClient(o Options) *http.Client {
	return web.Client(web.Options{AllowPrivate: o.AllowPrivate, AllowLoopback: o.AllowLoopback, UserAgent: o.userAgent()})
}

func (o Options) userAgent() string { return "mcpsurvey/" + cmp.Or(o.Version, "dev") }
