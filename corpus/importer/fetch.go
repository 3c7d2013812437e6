package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	pageSize        = 100
	maxPages        = 20_000
	maxPageBytes    = 32 << 20
	maxAttempts     = 5
	firstPause      = 250 * time.Millisecond
	maxPause        = time.Minute
	pageTimeout     = time.Minute
	minSearchLength = 3
)

type page struct {
	Servers  []json.RawMessage `json:"servers"`
	Metadata struct {
		NextCursor string `json:"nextCursor"`
	} `json:"metadata"`
}

// A registry is the API of one MCP registry. Its client allows private addresses, because the
// user chose the address.
type registry struct {
	list   *url.URL
	client *http.Client
}

// errNoRegistry says that the address answered, but not in the way that a registry does.
var errNoRegistry = errors.New("check that the address is an MCP registry's")

// fetchAddress reads a registry or, where there is none, a site's server cards.
func fetchAddress(ctx context.Context, address string, l *listing) (*batch, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("the URL is not valid; write one such as https://registry.example.com")
	}
	if namesCards(u) {
		return fetchSite(ctx, u, l.options)
	}
	b, err := fetchRegistry(ctx, *u, l)
	if !errors.Is(err, errNoRegistry) || l.count > 0 || l.options.Client == nil {
		return b, err
	}
	b, siteErr := fetchSite(ctx, u, l.options)
	if errors.Is(siteErr, errNoCards) {
		return nil, errors.Join(err, siteErr)
	}
	return b, siteErr
}

// fetchRegistry reads every page of a registry. It fails if any page does, because a partial
// listing would be mistaken for the whole.
func fetchRegistry(ctx context.Context, u url.URL, l *listing) (*batch, error) {
	r := registry{list: listURL(u), client: &http.Client{Timeout: pageTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 5 || next.URL.Scheme != u.Scheme || next.URL.Host != u.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
	defer r.client.CloseIdleConnections()
	err := r.pages(ctx, l.options, func(items []json.RawMessage) bool {
		l.add(items)
		return !l.full()
	})
	if extension := path.Ext(u.Path); errors.Is(err, errNoRegistry) && l.count == 0 && slices.Contains([]string{".json", ".yaml", ".yml"}, extension) {
		// The address may be that of a catalogue's file. If it is not, the registry's error stands.
		if body, getErr := get(ctx, r.client, u.String(), "*/*", maxPageBytes); getErr == nil {
			if found, readErr := l.addSaved(path.Base(u.Path), body); found || readErr != nil {
				err = readErr
			}
		}
	}
	// When a release is deleted, an older one becomes the latest. That one keeps its old date,
	// so a query for recent changes misses it and it has to be fetched by name.
	for _, name := range l.lackingReplacement() {
		if err == nil {
			err = r.pages(ctx, Options{Search: name}, func(items []json.RawMessage) bool { return !l.replace(name, items) })
			l.asked[name] = true
		}
	}
	if err != nil {
		return nil, err
	}
	return l.batch(), nil
}

// pages calls more with the items of each page, until the pages end or more returns false.
func (r registry) pages(ctx context.Context, o Options, more func([]json.RawMessage) bool) error {
	u, query := *r.list, r.list.Query()
	addFilters(query, o)
	for seen := map[string]bool{}; ; {
		u.RawQuery = query.Encode()
		p, err := fetchPage(ctx, r.client, u.String())
		if err == nil && (seen[p.Metadata.NextCursor] || len(seen) >= maxPages) {
			err = errors.New("its pages never end; narrow the import with --search or --limit")
		}
		if err != nil {
			return cmp.Or(ctx.Err(), fmt.Errorf("the registry at %s, page %d: %w", u.Host, len(seen)+1, err))
		}
		if !more(p.Servers) || p.Metadata.NextCursor == "" {
			return nil
		}
		seen[p.Metadata.NextCursor] = true
		query.Set("cursor", p.Metadata.NextCursor)
	}
}

// listURL returns the address that lists a registry's servers. It accepts the registry's
// address with or without the API's path.
func listURL(u url.URL) *url.URL {
	switch u.Path = strings.TrimRight(u.Path, "/"); {
	case strings.HasSuffix(u.Path, "/servers"), strings.HasSuffix(u.Path, ".json"):
	case strings.HasSuffix(u.Path, "/v0.1"), strings.HasSuffix(u.Path, "/v0"):
		u.Path += "/servers"
	default:
		u.Path += "/v0.1/servers"
	}
	return &u
}

func addFilters(query url.Values, o Options) {
	query.Set("limit", strconv.Itoa(pageSize))
	// The registry refuses a shorter search term. The listing applies the filter itself in any
	// case.
	if utf8.RuneCountInString(o.Search) >= minSearchLength {
		query.Set("search", o.Search)
	}
	if !o.UpdatedSince.IsZero() {
		query.Set("updated_since", o.UpdatedSince.UTC().Format(time.RFC3339))
	}
	// A merge has to learn which imported releases were deleted. A deleted release is no
	// longer the latest, so an update cannot ask for only the latest ones.
	if o.Into != "" {
		query.Set("include_deleted", "true")
	}
	if o.Into == "" || o.UpdatedSince.IsZero() {
		query.Set("version", "latest")
	}
}

// A transient error is one that is worth retrying. Its pause is how long the registry asked us
// to wait, or zero.
type transient struct {
	error
	pause time.Duration
}

func (t transient) Unwrap() error { return t.error }

func fetchPage(ctx context.Context, client *http.Client, address string) (*page, error) {
	for attempt := 1; ; attempt++ {
		p, err := getPage(ctx, client, address)
		again, retry := errors.AsType[transient](err)
		switch {
		case !retry:
			return p, err
		case attempt == maxAttempts:
			return nil, fmt.Errorf("%w (%d tries); check the address, or try later", err, attempt)
		case again.pause > maxPause:
			return nil, fmt.Errorf("%w; try again in %s", err, again.pause.Round(time.Second))
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(max(again.pause, firstPause<<(attempt-1))):
		}
	}
}

func getPage(ctx context.Context, client *http.Client, address string) (*page, error) {
	body, err := get(ctx, client, address, "application/json", maxPageBytes)
	switch status, answered := errors.AsType[statusError](err); {
	case errors.As(err, new(transient)):
		return nil, err
	case answered && status < http.StatusBadRequest:
		return nil, fmt.Errorf("%w, and a redirect to another origin is not followed; give the address that it moved to, or %w", err, errNoRegistry)
	case err != nil:
		return nil, fmt.Errorf("%w; %w", err, errNoRegistry)
	}
	var p struct {
		page
		Servers json.RawMessage `json:"servers"`
	}
	if json.Unmarshal(text.Decode(body), &p) != nil || json.Unmarshal(p.Servers, &p.page.Servers) != nil {
		return nil, fmt.Errorf("its reply is not a list of servers; %w", errNoRegistry)
	}
	return &p.page, nil
}

type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("it answered %d %s", int(s), http.StatusText(int(s)))
}

// get returns a body of at most limit bytes. Its errors never quote the address, which may hold a key.
func get(ctx context.Context, client *http.Client, address, accept string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", "mcpsurvey")
	response, err := client.Do(request)
	if err != nil {
		return nil, transient{error: cmp.Or(errors.Unwrap(err), err)}
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500:
		return nil, transient{statusError(code), text.RetryAfter(response.Header.Get("Retry-After"), time.Now())}
	case code != http.StatusOK:
		return nil, statusError(code)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if err != nil {
		return nil, transient{error: err}
	} else if int64(len(body)) > limit {
		return nil, fmt.Errorf("its reply is larger than %s", text.FormatSize(limit))
	}
	return body, nil
}
