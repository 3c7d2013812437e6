package corpus

import "testing"

func TestPlaceholdersAreToldFromTheUsersValues(t *testing.T) {
	for settings, want := range map[string]bool{
		"env = { API_TOKEN = 'placeholder' }":                       true,
		"env = { API_TOKEN = 'Bearer placeholder' }":                true,
		"env = { API_TOKEN = 'https://placeholder.invalid' }":       true,
		"env = { API_TOKEN = 'db://placeholder:placeholder@h/db' }": true,
		"env = { API_TOKEN = '.' }\ntags = ['registry']":            true,
		"env = { API_TOKEN = '.' }":                                 false,
		"env = { API_TOKEN = 'my-placeholder-images' }":             false,
		"env = { API_TOKEN = 'real' }\ntags = ['registry']":         false,
		"env = { API_TOKEN = 'placeholder' }\nplaceholders = false": false,
	} {
		e := mustParse(t, server+"npm = 'a'\n"+settings).Entries[0]
		if got := e.IsPlaceholder(e.Env["API_TOKEN"]); got != want {
			t.Errorf("%s: got %v", settings, got)
		}
	}
}
