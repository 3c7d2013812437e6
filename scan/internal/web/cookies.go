package web

import (
	"net/http"
	"net/url"
)

// maxCookies limits how many cookies from one server are stored, sent back and masked.
const maxCookies = 200

// addCookies sends back the cookies that the server set, which a load balancer needs in order
// to keep a session on one replica. A cookie from the user's headers wins over a stored cookie
// of the same name.
func (t *Transport) addCookies(request *http.Request) {
	for _, cookie := range t.jar.Cookies(request.URL) {
		if _, err := request.Cookie(cookie.Name); err != nil {
			request.AddCookie(cookie)
		}
	}
}

func (t *Transport) keepCookies(from *url.URL, response *http.Response) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, cookie := range response.Cookies() {
		if len(t.cookies) == maxCookies {
			return
		}
		if t.cookies[cookie.Name+"="+cookie.Value] = true; t.o.OnCookie != nil {
			t.o.OnCookie(cookie.Name, cookie.Value)
		}
		t.jar.SetCookies(from, []*http.Cookie{cookie})
	}
}
