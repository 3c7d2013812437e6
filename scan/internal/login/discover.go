package login

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
)

const (
	resourceMetadataPath = "/.well-known/oauth-protected-resource"
	maxMetadataBytes     = 1 << 20
)

// A discovery is what a server and its issuer publish about signing in.
//
// The SDK reads the same documents again. They are read here first because the
// SDK silently ignores metadata whose resource is not exactly the server's URL,
// and then takes the server itself for the issuer.
type discovery struct {
	// resource is what the token is requested for.
	resource *url.URL
	// metadataURL is where the server describes itself, or empty if it does not.
	metadataURL string
	issuer      *oauthex.AuthServerMeta
}

func discover(ctx context.Context, client *http.Client, server *url.URL, challenge string) (*discovery, error) {
	// The resource is sent to the issuer, and the URL's query may hold a key.
	d := &discovery{resource: &url.URL{Scheme: server.Scheme, Host: server.Host, Path: server.Path, RawPath: server.RawPath}}
	origin := server.Scheme + "://" + server.Host
	issuer := origin
	var mismatch error
	for _, address := range []string{
		challengeParameter(challenge, "resource_metadata"),
		origin + resourceMetadataPath + "/" + strings.TrimLeft(server.EscapedPath(), "/"),
		origin + resourceMetadataPath,
	} {
		metadata, found := fetchResourceMetadata(ctx, client, address)
		if !found {
			continue
		}
		resource, err := url.Parse(metadata.Resource)
		if err != nil || !covers(resource, server) {
			mismatch = fmt.Errorf("the server's metadata is for the resource %q, which does not cover the entry's url; correct the url, or tell the vendor",
				text.Clip(metadata.Resource, 200))
			continue
		}
		if len(metadata.AuthorizationServers) == 0 || !isSecure(metadata.AuthorizationServers[0]) {
			return nil, fmt.Errorf("the metadata at %s names no authorization server with an https address", text.Clip(address, 200))
		}
		d.resource, d.metadataURL, issuer, mismatch = resource, address, metadata.AuthorizationServers[0], nil
		break
	}
	if mismatch != nil {
		return nil, mismatch
	}
	var err error
	if d.issuer, err = auth.GetAuthServerMetadata(ctx, issuer, client); err != nil {
		return nil, fmt.Errorf("cannot read the authorization server's metadata: %w", err)
	}
	if d.issuer == nil {
		// MCP 2025-03-26 gives fixed paths to an issuer that publishes no metadata.
		d.issuer = &oauthex.AuthServerMeta{Issuer: issuer, RegistrationEndpoint: issuer + "/register"}
	}
	return d, nil
}

// fetchResourceMetadata treats any failure as absence, since servers answer
// in many ways at an address where they keep no metadata.
func fetchResourceMetadata(ctx context.Context, client *http.Client, address string) (metadata oauthex.ProtectedResourceMetadata, found bool) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !isSecure(address) {
		return metadata, false
	}
	response, err := client.Do(request)
	if err != nil {
		return metadata, false
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, maxMetadataBytes)).Decode(&metadata)
	return metadata, err == nil && response.StatusCode == http.StatusOK && metadata.Resource != ""
}

func isSecure(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "https" || u.Scheme == "http" && text.Loopback(u.Hostname()))
}

// covers reports whether resource has the server's origin, and the server's path or a parent
// of it. RFC 9728 wants them equal, but MCP clients accept this much and servers rely on it.
func covers(resource, server *url.URL) bool {
	folder := func(u *url.URL) string { return strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/" }
	return resource.Scheme == server.Scheme && strings.EqualFold(resource.Host, server.Host) && strings.HasPrefix(folder(server), folder(resource))
}

// issuerMatches reports whether a reply with this iss parameter may be from the issuer (RFC 9207).
func (d *discovery) issuerMatches(iss string) bool {
	return iss == d.issuer.Issuer || iss == "" && !d.issuer.AuthorizationResponseIssParameterSupported
}

// challengeParameter returns the first value of a parameter in a WWW-Authenticate
// header. It is empty if there is none, or if the header cannot be read.
func challengeParameter(header, name string) string {
	challenges, _ := oauthex.ParseWWWAuthenticate([]string{header})
	for _, c := range challenges {
		if value := c.Params[name]; value != "" {
			return value
		}
	}
	return ""
}
