package web

import (
	"net/http"
	"net/url"
)

// mostCookies bounds what a server can make us hold, send back and mask.
const mostCookies = 200

// addCookies replays what the server set, as a load balancer needs to keep a
// session on one replica. A cookie that the user gave wins over one of its name.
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
		if len(t.cookies) == mostCookies {
			return
		}
		if t.cookies[cookie.Name+"="+cookie.Value] = true; t.o.OnCookie != nil {
			t.o.OnCookie(cookie.Name, cookie.Value)
		}
		t.jar.SetCookies(from, []*http.Cookie{cookie})
	}
}
