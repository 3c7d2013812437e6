package login

import (
	"cmp"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// publicClientTransport moves the ID of a client that has no secret from an HTTP
// Basic header into the request's body, where RFC 6749 puts it. The SDK sends the
// header in several cases, and has no setting to prevent it.
type publicClientTransport struct{ next http.RoundTripper }

func (t publicClientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if escapedID, secret, isBasic := request.BasicAuth(); isBasic && secret == "" && request.Body != nil {
		form, err := io.ReadAll(request.Body)
		if err = cmp.Or(err, request.Body.Close()); err != nil {
			return nil, err
		}
		// The oauth2 package wrote both the ID and the form, so both parse.
		id, _ := url.QueryUnescape(escapedID)
		values, _ := url.ParseQuery(string(form))
		values.Set("client_id", id)
		body := values.Encode()

		request = request.Clone(request.Context())
		request.Header.Del("Authorization")
		request.Body, request.ContentLength, request.GetBody = io.NopCloser(strings.NewReader(body)), int64(len(body)), nil
	}
	return cmp.Or(t.next, http.DefaultTransport).RoundTrip(request)
}
