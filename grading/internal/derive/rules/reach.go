package rules

import (
	"github.com/mcpsurvey/mcpsurvey/grading/internal/derive/grammar"
	lex "github.com/mcpsurvey/mcpsurvey/grading/internal/derive/lexicon"
	"github.com/mcpsurvey/mcpsurvey/grading/internal/evidence"
)

// The rules in this file decide how far a tool can reach: no service, one service, or the open
// internet.

// holdsURL reports whether a parameter takes a URL that the tool may connect to. A URL that is
// only stored, or used as a filter, does not count.
func holdsURL(p *grammar.Parameter) bool {
	named := p.Last.Has(lex.URL) || p.Format == "uri" || p.Format == "url"
	url := p.Gist.Index(lex.URL)
	described := p.Top && url >= 0 && url < 8 && !p.Gist.Tokens[url].Symbol && !p.Last.Has(lex.Identifier|lex.Payload|lex.QueryParameter)
	return p.FreeText() && (named || described) && !p.Modifiers.Has(lex.Stored) && !isFilter(p)
}

// address returns the parameter that most likely holds the URL that the tool connects to, or
// nil. A required parameter is preferred.
func (t *tool) address() *grammar.Parameter {
	if p := t.find(func(p *grammar.Parameter) bool { return p.Needed && holdsURL(p) }); p != nil {
		return p
	}
	return t.find(func(p *grammar.Parameter) bool { return p.Top && holdsURL(p) && !p.Modifiers.Has(lex.Connection) })
}

var callerPicksAddress = &Rule{
	ID: "caller-picks-address", Says: "the caller picks the address",
	Example: "fetch_page | Fetches a page. | url*", NearMiss: "set_avatar | Sets the picture. | avatar_url*",
	check: func(t *tool) claim {
		p := t.address()
		if p == nil {
			return claim{}
		}
		about := p.About() | t.About()
		visits := t.verbs().Has(lex.Visits) || t.Lead.Target.Has(lex.URL) || p.Gist.Classes.Has(lex.Visits)
		anywhere := about.Has(lex.Web) || p.About().Has(lex.Anywhere)
		if p.Needed && visits && anywhere && !about.Has(lex.Platform) {
			return reachAt(p.Quote(), evidence.Open, evidence.Strong)
		}
		// A tool that writes a record may only store the address and never connect to it, so
		// the claim is then weak.
		return reachAt(p.Quote(), evidence.Open, fairIf(visits || p.Needed && !t.writes()))
	},
}

var addressInService = &Rule{
	ID: "address-in-service", Says: "the address names an item of one service",
	Example: "get_design | Gets a design. | url*: The URL of a Figma file", NearMiss: "get_design | Gets a design. | url*: Any URL, Figma's too",
	overrules: []*Rule{callerPicksAddress, speaksOfWeb},
	check: func(t *tool) claim {
		p := t.address()
		if p == nil || (p.About() | t.About()).Has(lex.Web|lex.Anywhere) {
			return claim{}
		}
		service := p.Gist.Find(lex.Platform).Or(t.Opening.Find(lex.Platform)).Or(t.Name.Find(lex.Platform))
		return reachAt(service.Or(p.Gist.ProperName()).Or(t.Opening.ProperName()), evidence.Service, evidence.Fair)
	},
}

func holdsHost(p *grammar.Parameter) bool {
	return p.Top && p.FreeText() && (p.Last.Has(lex.Host) || p.Format == "hostname") && !isFilter(p)
}

var callerPicksHost = &Rule{
	ID: "caller-picks-host", Says: "the caller picks the host",
	Example: "check_tls | Checks the certificate. | host*", NearMiss: "list_sites | Lists the sites. | domain: Filter by domain",
	check: func(t *tool) claim {
		p := t.find(holdsHost)
		if p == nil {
			return claim{}
		}
		// A host with a port is an address to connect to, unless the tool only keeps it as a setting.
		port := t.find(func(p *grammar.Parameter) bool { return p.Top && len(p.Words.Tokens) == 1 && p.Words.Spells(0, "port") })
		keepsAddress := t.writes() && t.Name.IndexAny(0, "connection", "config", "profile", "setting", "host", "server", "rule", "record", "source") >= 0
		if port != nil && p.Words.SpellsAny(0, "host", "hostname") && !keepsAddress {
			return reachAt(p.Quote(), evidence.Open, evidence.Strong)
		}
		// The claim is weak, because a parameter named "domain" or "target" is as often a
		// label as a host.
		return reachAt(p.Quote(), evidence.Open, evidence.Weak)
	},
}

var publicWeb = &Rule{
	ID: "public-web", Says: "reaches the public web",
	Example: "search | Searches the web. | query*", NearMiss: "get_job | Gets a web search job. | id*",
	check: func(t *tool) claim {
		// A tool that only manages web jobs or reports on them does not reach the web itself.
		asks := t.Inputs.Has(lex.QueryParameter | lex.URL | lex.Host)
		if !asks && t.namesTarget() || len(t.Parameters) == 0 && !t.NameVerb.Reads() && t.writes() {
			return claim{}
		}
		return reachAt(t.Name.Find(lex.Web).Or(t.Opening.Find(lex.Web)), evidence.Open, fairIf(asks || len(t.Parameters) == 0))
	},
}

var speaksOfWeb = &Rule{
	ID: "speaks-of-web", Says: "speaks of web pages or addresses",
	Example: "audit | Audits a webpage.", NearMiss: "audit | Audits a ledger.",
	check: func(t *tool) claim {
		const web = lex.URL | lex.WebContent | lex.Outside | lex.Browser
		return reachAt(t.Name.Find(web).Or(t.Opening.Find(web)), evidence.Open, evidence.Weak)
	},
}

func (t *tool) recipient() *grammar.Parameter {
	return t.find(func(p *grammar.Parameter) bool {
		return p.FreeText() && p.Last.Has(lex.Recipient) && !p.Modifiers.Has(lex.Stored|lex.Filter)
	})
}

var outsideRecipient = &Rule{
	ID: "outside-recipient", Says: "sends to other people or parties",
	Example: "send_mail | Sends an email. | to*", NearMiss: "send_job | Sends a job to the queue.",
	check: func(t *tool) claim {
		sends := &t.NameVerb
		if sends.Effect != evidence.Send {
			sends = &t.NameJoined
		}
		if sends.Effect != evidence.Send {
			sends = &t.Lead
		}
		outside := t.About().Has(lex.Outside)
		// Unless the text mentions outsiders, a message stays within one service if the text
		// calls it internal, or if the tool takes an id and no recipient.
		if sends.Effect != evidence.Send || !outside && (t.About().Has(lex.Internal) || t.recipient() == nil && t.Inputs.Has(lex.Identifier)) {
			return claim{}
		}
		return reachAt(sends.Quote, evidence.Open, fairIf(outside && t.recipient() != nil))
	},
}

var outsideFlag = &Rule{
	ID: "outside-flag", Says: "can be told to send what it writes to an outside host",
	Example:  "create_copy | Creates a copy. | external?: Keep it on an external server",
	NearMiss: "create_user | Creates a user. | external?: Whether the user is a guest",
	check: func(t *tool) claim {
		p := t.find(func(p *grammar.Parameter) bool {
			host := p.Gist.Index(lex.Anywhere) + 1
			return p.Top && p.Type == "boolean" && host > 0 && p.Gist.SpellsAny(host, "server", "host", "service", "site", "endpoint", "provider")
		})
		if p == nil || !t.writes() {
			return claim{}
		}
		return reachAt(p.Gist.QuoteAround(p.Gist.Index(lex.Anywhere)), evidence.Open, evidence.Fair)
	},
}

var drivesBrowser = &Rule{
	ID: "drives-browser", Says: "takes a browser, which it or its siblings speak of, to another page",
	Example: "go_back | Goes back.\nclick | Clicks in the browser.", NearMiss: "go_back | Goes back.\nclick | Clicks in the menu.",
	check: func(t *tool) claim {
		navigates := t.NameVerb.Effect == evidence.Modify && t.NameVerb.Verb.Is(lex.Visits)
		if !navigates || !(t.About() | t.Siblings.Mostly).Has(lex.Browser) {
			return claim{}
		}
		return reachAt(t.NameVerb.Quote, evidence.Open, evidence.Fair)
	},
}

const beyondTheMachine = lex.Service | lex.Platform | lex.URL | lex.Web | lex.WebContent | lex.Browser

var worksLocally = &Rule{
	ID: "works-locally", Says: "works on local files or its own input, and no sibling speaks of a service",
	Example: "multiply | Multiplies two numbers. | a#*; b#*", NearMiss: "read_file | Reads a file. | path*\nwhoami | Gets the account.",
	check: func(t *tool) claim {
		if (t.Siblings.Some | t.About() | t.Inputs).Has(beyondTheMachine) {
			return claim{}
		}
		if t.Inputs.Has(lex.Path) {
			return reachAt(t.Opening.Find(lex.File), evidence.Closed, evidence.Strong)
		}
		return reachAt(t.Opening.Find(lex.Maths), evidence.Closed, evidence.Strong)
	},
}

var oneService = &Rule{
	ID: "one-service", Says: "works within one service",
	Example: "list_issues | Lists the Jira issues.", NearMiss: "list_words | Lists the words.",
	check: func(t *tool) claim {
		return reachAt(t.Name.Find(lex.Platform).Or(t.Opening.Find(lex.Platform|lex.Service)), evidence.Service, evidence.Weak)
	},
}
