// Package reuse remembers captures and start-up times from one scan to the
// next. Everything in it can be lost without harm, and scans may share it.
package reuse

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/atomicfile"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

const (
	formatVersion = 1
	maxStartups   = 50_000
)

// Store is a folder of captures. When it is full, the least recently used ones are deleted. It
// is safe for concurrent use.
type Store struct {
	dir      string
	maxBytes int64
	salt     string

	mu       sync.Mutex
	unpruned int64
	known    map[string]int64
	measured map[string]int64
}

type saltFile struct {
	FormatVersion int    `json:"format_version"`
	Salt          string `json:"salt"`
}

type startupFile struct {
	FormatVersion int              `json:"format_version"`
	Milliseconds  map[string]int64 `json:"startup_ms"`
}

// Open returns the store in dir, and creates the folder if need be.
func Open(dir string, maxBytes int64) (*Store, error) {
	s := &Store{dir: dir, maxBytes: maxBytes, measured: map[string]int64{}}
	if err := os.MkdirAll(filepath.Join(dir, "captures"), 0o700); err != nil {
		return nil, err
	}
	var salt saltFile
	if !s.read("salt.json", &salt) || salt.FormatVersion != formatVersion || salt.Salt == "" {
		// If two scans create the salt at the same moment, one salt wins. The only harm is
		// that the other scan's captures are never reused.
		salt = saltFile{formatVersion, rand.Text()}
		if err := s.write("salt.json", salt); err != nil {
			return nil, err
		}
	}
	s.salt, s.known = salt.Salt, s.readStartups()
	return s, nil
}

// Key returns the name under which a capture with these settings is stored. The hash is keyed
// with the store's salt, so the name alone cannot be used to test a guess at a secret in the
// settings.
func (s *Store) Key(settings []byte) string {
	mac := hmac.New(sha256.New, []byte(s.salt))
	mac.Write(settings)
	return hex.EncodeToString(mac.Sum(nil))
}

func (s *Store) path(key string) string { return filepath.Join(s.dir, "captures", key+".json") }

// Get returns nil if there is no intact capture under key.
func (s *Store) Get(key string) *manifest.Manifest {
	data, err := os.ReadFile(s.path(key))
	if err != nil {
		return nil
	}
	m, err := manifest.Parse(key, data)
	if err != nil || m.CapturedAt.IsZero() {
		return nil
	}
	_ = os.Chtimes(s.path(key), time.Time{}, time.Now())
	m.File = ""
	for i := range m.Tools {
		m.Tools[i].Line = 0
	}
	return m
}

// Put stores m under key, unless it would crowd out too many others.
func (s *Store) Put(key string, m *manifest.Manifest) error {
	data, err := m.Encode()
	if err != nil {
		return err
	}
	slack := s.maxBytes / 8
	if int64(len(data)) > slack {
		s.Forget(key)
		return nil
	}
	if err := atomicfile.Write(s.path(key), data, 0o600); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unpruned += int64(len(data)); s.unpruned > slack {
		s.prune()
	}
	return nil
}

// Forget deletes the capture under key, if there is one.
func (s *Store) Forget(key string) { _ = os.Remove(s.path(key)) }

// prune deletes the least recently used captures. It goes below the size limit, to leave room
// for what is written before it runs again.
func (s *Store) prune() {
	s.unpruned = 0
	entries, _ := os.ReadDir(filepath.Join(s.dir, "captures"))
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	room := s.maxBytes - s.maxBytes/4
	for _, file := range files {
		if room -= file.Size(); room < 0 {
			_ = os.Remove(filepath.Join(s.dir, "captures", file.Name()))
		}
	}
}

// Startup returns how long a package took to start in an earlier scan.
func (s *Store) Startup(pkg string) (took time.Duration, known bool) {
	ms, known := s.known[pkg]
	return time.Duration(ms) * time.Millisecond, known
}

// SetStartup notes a start-up time for Close to save.
func (s *Store) SetStartup(pkg string, took time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.measured[pkg] = took.Milliseconds()
}

// Close applies the size cap and saves the start-up times.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unpruned > 0 {
		s.prune()
	}
	if len(s.measured) == 0 {
		return nil
	}
	// The file is read again, because another scan may have saved its times since Open.
	all := s.readStartups()
	if len(all)+len(s.measured) > maxStartups {
		clear(all)
	}
	maps.Copy(all, s.measured)
	return s.write("startup.json", startupFile{formatVersion, all})
}

func (s *Store) readStartups() map[string]int64 {
	var file startupFile
	if !s.read("startup.json", &file) || file.FormatVersion != formatVersion || file.Milliseconds == nil {
		return map[string]int64{}
	}
	return file.Milliseconds
}

func (s *Store) read(name string, into any) bool {
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	return err == nil && json.Unmarshal(data, into) == nil
}

func (s *Store) write(name string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(s.dir, name), append(data, '\n'), 0o600)
}
