// Package login signs in to hosted servers with OAuth, and keeps and renews their tokens.
package login

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/oauth2"

	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
)

const formatVersion = 1

// Key names a login. It includes the URL, so that another corpus cannot have a
// token sent elsewhere by reusing a name.
type Key struct {
	Server string `json:"server"`
	// URLHash is stored in place of the URL, which may hold a secret.
	URLHash string `json:"url_sha256"`
}

// KeyOf returns the key of a corpus entry.
func KeyOf(server, url string) Key {
	return Key{server, fmt.Sprintf("%x", sha256.Sum256([]byte(url)))}
}

// Grant is a server's tokens, and what it takes to renew them.
type Grant struct {
	Key
	AccessToken  string `json:"access_token"`
	RefreshToken string `json:"refresh_token,omitempty"`
	// Expires is zero if the issuer did not say.
	Expires      time.Time        `json:"expires,omitzero"`
	TokenURL     string           `json:"token_url"`
	Resource     string           `json:"resource"`
	ClientID     string           `json:"client_id"`
	ClientSecret string           `json:"client_secret,omitempty"`
	AuthStyle    oauth2.AuthStyle `json:"auth_style"`
}

// Secrets are the values to mask.
func (g *Grant) Secrets() []string { return []string{g.AccessToken, g.RefreshToken, g.ClientSecret} }

// ExpiresWithin reports whether the access token is known to run out that soon.
func (g *Grant) ExpiresWithin(d time.Duration) bool {
	return !g.Expires.IsZero() && time.Until(g.Expires) < d
}

// File is the path of the token file, which need not exist.
type File string

type contents struct {
	FormatVersion int     `json:"format_version"`
	Logins        []Grant `json:"logins"`
}

func (c *contents) find(key Key) *Grant {
	if at := slices.IndexFunc(c.Logins, func(g Grant) bool { return g.Key == key }); at >= 0 {
		return &c.Logins[at]
	}
	return nil
}

// read loads the file. Its errors quote nothing from it, since it holds tokens.
func (f File) read() (*contents, error) {
	data, err := os.ReadFile(string(f))
	data = text.Decode(data)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return &contents{FormatVersion: formatVersion}, nil
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the saved logins: %w", err)
	}
	var c contents
	switch err := json.Unmarshal(data, &c); {
	case c.FormatVersion > formatVersion:
		return nil, fmt.Errorf("%s has format %d, which is newer than this mcpsurvey reads; upgrade it", f, c.FormatVersion)
	case err != nil || c.FormatVersion != formatVersion:
		return nil, fmt.Errorf("%s is not a file of logins, or is damaged; move it away and run mcpsurvey login again", f)
	}
	return &c, nil
}

// Find returns the saved grant for key, or nil if nobody has signed in to that server.
func (f File) Find(key Key) (*Grant, error) {
	c, err := f.read()
	if err != nil {
		return nil, err
	}
	return c.find(key), nil
}

// Save adds a grant, in place of any with its key.
func (f File) Save(ctx context.Context, grant *Grant) error {
	return f.update(ctx, func(c *contents) error {
		c.Logins = append(slices.DeleteFunc(c.Logins, func(g Grant) bool { return g.Key == grant.Key }), *grant)
		return nil
	})
}

// Forget removes the grants of a name, whatever their URLs.
func (f File) Forget(ctx context.Context, server string) error {
	return f.update(ctx, func(c *contents) error {
		before := len(c.Logins)
		if c.Logins = slices.DeleteFunc(c.Logins, func(g Grant) bool { return g.Server == server }); len(c.Logins) == before {
			return fmt.Errorf("%s has no login for %q", f, server)
		}
		return nil
	})
}

// target is the path to replace. If the file is a link, the link is kept.
func (f File) target() string {
	if target, err := filepath.EvalSymlinks(string(f)); err == nil {
		return target
	}
	return string(f)
}

// checkRoom writes and discards a file somewhat larger than this one beside it,
// to find out whether a new version could be saved.
func (f File) checkRoom() error {
	const roomForLongerTokens = 16 << 10
	info, err := os.Stat(f.target())
	if err != nil {
		return err
	}
	trial, err := atomicfile.Create(f.target(), 0o600)
	if err != nil {
		return err
	}
	defer trial.Abort()
	_, err = trial.Write(make([]byte, info.Size()+roomForLongerTokens))
	return err
}

// update changes the file under a lock, since several scans may be using it at once.
func (f File) update(ctx context.Context, change func(*contents) error) error {
	path := f.target()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("cannot save logins: %w", err)
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return fmt.Errorf("cannot save logins: %w", err)
	}
	defer lock.Close()
	c, err := f.read()
	if err != nil {
		return err
	}
	// The new file inherits the old one's mode, so the mode is reset in case someone has
	// widened it.
	if err := os.Chmod(path, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot make the saved logins private: %w", err)
	}
	if err := change(c); err != nil {
		return err
	}
	data, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(path, append(data, '\n'), 0o600)
}
