package list

import (
	"context"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/clock"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/diagnose"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/start"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/web"
)

// QuirkLoggedAddress marks a server that ignored its standard input and was listed
// at the address in its log.
const QuirkLoggedAddress = "logged-address"

const (
	// stdioHeadStart is how long a server that has logged an address may still take
	// to answer on stdio. Many servers open a second port, such as for a dashboard.
	stdioHeadStart = 2 * time.Second
	logPollPeriod  = 100 * time.Millisecond
	// visitTimeout bounds the visit to one address, which may not speak HTTP at all.
	visitTimeout = 10 * time.Second
)

// followLog visits the loopback addresses that a server logs, until one of them lists tools or
// ctx ends. It returns nil in the second case. It does not launch the server again, because
// the next launch may choose another port.
func (l *Lister) followLog(ctx context.Context, server *start.Server) (listing *protocol.Listing, address string) {
	firstSeen, visited := map[string]time.Duration{}, map[string]bool{}
	var addresses []string
	var bytesRead int64
	for clock.Sleep(ctx, logPollPeriod) == nil {
		if total := server.Log.Total() + server.Stray.Total(); total > bytesRead && bytesRead < floodBytes {
			bytesRead, addresses = total, diagnose.LoopbackAddresses(server.Log.Text(server.Scrub)+"\n"+server.Stray.Text(server.Scrub))
		}
		for _, address := range addresses {
			if _, seen := firstSeen[address]; !seen {
				firstSeen[address] = server.Clock.Elapsed()
			}
			due := server.Clock.Elapsed()-firstSeen[address] >= min(stdioHeadStart, l.Job.Timeout/4)
			if !due || visited[address] || !start.Listening(ctx, server.Process, address) {
				continue
			}
			visited[address] = true
			if listing := l.visitLogged(ctx, server, address); listing.Err == nil {
				listing.Quirks = append(listing.Quirks, QuirkLoggedAddress)
				return listing, address
			}
		}
	}
	return nil, ""
}

func (l *Lister) visitLogged(ctx context.Context, server *start.Server, address string) *protocol.Listing {
	ctx, cancel := context.WithTimeout(ctx, visitTimeout)
	defer cancel()
	options := l.options(server.Clock)
	options.Launched = true
	listing, endSession := l.overHTTPWithRetries(ctx, web.Options{URL: address, Relay: server.Dial, OnCookie: server.Scrub.AddCookie}, options)
	endSession()
	return listing
}
