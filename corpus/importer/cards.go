package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	catalogPath  = "/.well-known/ai-catalog.json"
	cardSuffix   = "/server-card"
	cardType     = "application/mcp-server-card+json"
	catalogType  = "application/ai-catalog+json"
	maxCards     = 1000
	maxCardBytes = 4 << 20
	cardTimeout  = 20 * time.Second
	cardsAtOnce  = 4
)

// errNoCards says that an address holds neither a server card nor a catalog.
var errNoCards = errors.New("it has no server card and no AI catalog")

// A cardDocument is a site's catalog, or one server's card.
type cardDocument struct {
	Entries    []catalogEntry    `json:"entries"`
	Name       string            `json:"name"`
	Remotes    []endpoint        `json:"remotes"`
	Repository repositoryAddress `json:"repository"`
}

type catalogEntry struct {
	Identifier string `json:"identifier"`
	Type       string `json:"type"`
	// MediaType is what earlier drafts called Type.
	MediaType string          `json:"mediaType"`
	URL       string          `json:"url"`
	Data      json.RawMessage `json:"data"`
}

func parseCards(data []byte) (*cardDocument, error) {
	var d cardDocument
	if json.Unmarshal(text.Decode(data), &d) != nil || d.Entries == nil && (d.Name == "" || d.Remotes == nil) {
		return nil, errors.New("it is neither a server card with remotes nor an AI catalog")
	}
	return &d, nil
}

func namesCards(u *url.URL) bool {
	return strings.HasSuffix(strings.TrimRight(u.Path, "/"), cardSuffix) || strings.HasSuffix(u.Path, "/ai-catalog.json")
}

// A site is where cards come from. Its address is empty for a saved catalog.
type site struct {
	address *url.URL
	Options
}

// fetchSite fetches a site's server cards. Depending on the address, it tries the address
// itself or the address with /server-card appended, and then the site's well-known catalog.
func fetchSite(ctx context.Context, address *url.URL, o Options) (*batch, error) {
	s := site{address, o}
	places := []*url.URL{address}
	if !namesCards(address) {
		places = nil
		if strings.HasSuffix(address.Path, ".json") {
			places = append(places, address)
		} else if strings.Trim(address.Path, "/") != "" {
			places = append(places, address.JoinPath(cardSuffix))
		}
		places = append(places, address.ResolveReference(&url.URL{Path: catalogPath}))
	}
	var failure error
	for _, place := range places {
		d, err := s.fetch(ctx, place)
		if err == nil {
			return s.convert(ctx, place, d)
		}
		failure = err
	}
	return nil, cmp.Or(ctx.Err(), fmt.Errorf("%s: %w: %w", address.Host, errNoCards, failure))
}

func (s site) fetch(ctx context.Context, u *url.URL) (*cardDocument, error) {
	if s.Client == nil {
		return nil, errors.New("cards are fetched only through a guarded client, and none was given")
	}
	if u.Scheme != "https" && u.Scheme != "http" || u.User != nil && !s.owns(u) {
		return nil, errors.New("its address is not a plain web address")
	}
	client := &http.Client{Transport: s, CheckRedirect: s.Client.CheckRedirect, Timeout: cardTimeout}
	body, err := get(ctx, client, u.String(), cardType+", "+catalogType+", application/json", maxCardBytes)
	if err != nil {
		return nil, err
	}
	return parseCards(body)
}

func (s site) owns(u *url.URL) bool {
	return u.Scheme == s.address.Scheme && strings.EqualFold(u.Host, s.address.Host)
}

// RoundTrip uses SiteClient only for the site's own origin. The user may have allowed a
// private address for that, but not for other addresses that the site names.
func (s site) RoundTrip(request *http.Request) (*http.Response, error) {
	client := s.Client
	if s.SiteClient != nil && s.owns(request.URL) {
		client = s.SiteClient
	}
	return cmp.Or(client.Transport, http.DefaultTransport).RoundTrip(request)
}

func (s site) convert(ctx context.Context, base *url.URL, d *cardDocument) (*batch, error) {
	if !s.UpdatedSince.IsZero() {
		return nil, errors.New("server cards have no dates; --updated-since is for a registry")
	}
	b, cards := &batch{}, []*cardDocument{d}
	if d.Entries != nil {
		var err error
		if cards, err = s.listed(ctx, base, d.Entries, b); err != nil {
			return nil, err
		}
	}
	seen := map[string]bool{}
	for _, card := range cards {
		switch {
		case card == nil || !s.matches(card.Name) || s.enough(len(b.entries)):
		case seen[card.Name]:
			b.skipped = append(b.skipped, Note{card.Name, "an earlier card has the same name"})
		default:
			seen[card.Name] = true
			registryServer{Name: card.Name, Remotes: card.Remotes, Repository: card.Repository}.convert(b, "server-card")
		}
	}
	for _, e := range b.entries {
		e.publisher = "cards of " + strings.ToLower(s.address.Host)
	}
	return b, nil
}

// listed fetches the cards of a catalog, and returns one for each of its entries. A card that
// cannot be read is nil in the result, and is added to b as skipped.
func (s site) listed(ctx context.Context, base *url.URL, entries []catalogEntry, b *batch) ([]*cardDocument, error) {
	if len(entries) > maxCards {
		return nil, fmt.Errorf("the catalog has more than %s entries; import its cards by their own addresses", text.Number(maxCards))
	}
	cards, failures := make([]*cardDocument, len(entries)), make([]error, len(entries))
	var group errgroup.Group
	group.SetLimit(cardsAtOnce)
	for i, e := range entries {
		switch kind, _, _ := strings.Cut(strings.ToLower(cmp.Or(e.Type, e.MediaType)), ";"); kind {
		case catalogType:
			failures[i] = errors.New("it is a further catalog; import that by its own address")
		case cardType:
			group.Go(func() error {
				cards[i], failures[i] = s.card(ctx, base, e)
				return ctx.Err()
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, err := range failures {
		if err != nil {
			b.skipped = append(b.skipped, Note{cmp.Or(entries[i].Identifier, fmt.Sprint("entry ", i+1)), err.Error()})
		}
	}
	return cards, nil
}

func (s site) card(ctx context.Context, base *url.URL, e catalogEntry) (card *cardDocument, err error) {
	if address, invalid := base.Parse(e.URL); e.URL == "" || len(e.Data) > len("null") {
		card, err = parseCards(e.Data)
	} else if invalid != nil {
		err = errors.New("its address is not valid")
	} else {
		card, err = s.fetch(ctx, address)
	}
	if err == nil && card.Name == "" {
		return nil, errors.New("it is not a server card")
	}
	return card, err
}
