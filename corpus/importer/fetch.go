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
	"strconv"
	"strings"
	"time"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	pageSize     = 100
	maxPages     = 20_000
	maxPageBytes = 32 << 20
	maxAttempts  = 5
	firstPause   = 250 * time.Millisecond
	longestPause = time.Minute
	pageTimeout  = time.Minute
)

type page struct {
	Servers  []json.RawMessage `json:"servers"`
	Metadata struct {
		NextCursor string `json:"nextCursor"`
	} `json:"metadata"`
}

// fetchRegistry fails as a whole if any page does: half a listing would pass for a smaller ecosystem.
func fetchRegistry(ctx context.Context, address string, o Options) (*batch, error) {
	u, err := listURL(address, o)
	if err != nil {
		return nil, err
	}
	client := &http.Client{Timeout: pageTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) >= 5 || next.URL.Scheme != u.Scheme || next.URL.Host != u.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	defer client.CloseIdleConnections()
	l := newListing(o)
	seen := map[string]bool{}
	for {
		p, err := fetchPage(ctx, client, u.String())
		if err == nil && (seen[p.Metadata.NextCursor] || len(seen) >= maxPages) {
			err = errors.New("its pages never end; narrow the import with --search or --limit")
		}
		if err != nil {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("the registry at %s, page %d: %w", u.Host, len(seen)+1, err))
		}
		if l.add(p.Servers); p.Metadata.NextCursor == "" || l.full() {
			return l.batch(), nil
		}
		seen[p.Metadata.NextCursor] = true
		query := u.Query()
		query.Set("cursor", p.Metadata.NextCursor)
		u.RawQuery = query.Encode()
	}
}

// listURL takes a registry's address with or without the API's own path.
func listURL(address string, o Options) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return nil, errors.New("the registry's URL is not valid; write one such as https://registry.example.com")
	}
	switch u.Path = strings.TrimRight(u.Path, "/"); {
	case strings.HasSuffix(u.Path, "/servers"), strings.HasSuffix(u.Path, ".json"):
	case strings.HasSuffix(u.Path, "/v0.1"), strings.HasSuffix(u.Path, "/v0"):
		u.Path += "/servers"
	default:
		u.Path += "/v0.1/servers"
	}
	query := u.Query()
	query.Set("version", "latest")
	query.Set("limit", strconv.Itoa(pageSize))
	if o.Search != "" {
		query.Set("search", o.Search)
	}
	if !o.UpdatedSince.IsZero() {
		query.Set("updated_since", o.UpdatedSince.UTC().Format(time.RFC3339))
	}
	if o.Into != "" {
		// An entry that was imported earlier has to learn that it was deleted.
		query.Set("include_deleted", "true")
	}
	u.RawQuery = query.Encode()
	return u, nil
}

// A transient error is worth another try, after the pause that the registry asked for if any.
type transient struct {
	error
	pause time.Duration
}

func fetchPage(ctx context.Context, client *http.Client, address string) (*page, error) {
	for attempt := 1; ; attempt++ {
		p, err := getPage(ctx, client, address)
		var again transient
		switch {
		case !errors.As(err, &again):
			return p, err
		case attempt == maxAttempts:
			return nil, fmt.Errorf("%w (%d tries); check the address, or try later", err, attempt)
		case again.pause > longestPause:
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
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("its address is not valid")
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "mcpsurvey")
	response, err := client.Do(request)
	if err != nil {
		// The outer error quotes the URL, which may hold a key.
		return nil, transient{error: cmp.Or(errors.Unwrap(err), err)}
	}
	defer response.Body.Close()
	answer := fmt.Sprintf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	switch code := response.StatusCode; {
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500:
		return nil, transient{errors.New(answer), text.RetryAfter(response.Header.Get("Retry-After"), time.Now())}
	case code >= 300 && code < 400:
		return nil, errors.New(answer + ", and a redirect to another origin is not followed; give the address that it moved to")
	case code != http.StatusOK:
		return nil, errors.New(answer + "; check that the address is an MCP registry's")
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxPageBytes+1))
	if err != nil {
		return nil, transient{error: err}
	} else if len(body) > maxPageBytes {
		return nil, fmt.Errorf("its reply is larger than %s", text.FormatSize(maxPageBytes))
	}
	var p struct {
		page
		Servers json.RawMessage `json:"servers"`
	}
	if json.Unmarshal(text.Decode(body), &p) != nil || json.Unmarshal(p.Servers, &p.page.Servers) != nil {
		return nil, errors.New("its reply is not a list of servers; check that the address is an MCP registry's")
	}
	return &p.page, nil
}
