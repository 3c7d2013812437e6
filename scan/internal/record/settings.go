package record

import (
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/corpus/text"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/protocol"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

// listingMethod is recorded as manifest.Settings.Method. Raise it when a change
// to the scanner can get another list from the same server, so that comparisons
// do not blame the vendor for it.
const listingMethod = 1

func settings(j *resolve.Job) manifest.Settings {
	if j.Kind == corpus.Manifest {
		return manifest.Settings{}
	}
	limits := j.Limits
	return manifest.Settings{
		Method: listingMethod, Capabilities: protocol.Capabilities(),
		Variables: slices.Sorted(maps.Keys(j.Env)), Headers: slices.Sorted(maps.Keys(j.Headers)),
		Checksum: checksum(j), Bin: j.Bin, With: j.With, Python: j.Python, Module: j.Module,
		Network: j.Network, MaxDepth: limits.Depth,
		Timeouts: fmt.Sprintf("timeout=%s install_timeout=%s", j.Timeout, j.InstallTimeout),
		Limits: fmt.Sprintf("max_message=%d max_bytes=%d max_tools=%d max_processes=%d max_memory=%d max_scratch=%d",
			limits.MessageBytes, limits.ServerBytes, limits.Tools, j.Limits.Processes, j.Limits.MemoryBytes, j.Limits.ScratchBytes),
	}
}

// checksum returns the value of manifest.Settings.Checksum. It leaves out the parent folders
// of mounts and the URL's port, which differ between two checkouts or two starts of one
// configuration.
func checksum(j *resolve.Job) string {
	address := j.URL
	if parsed, err := url.Parse(address); err == nil {
		parsed.Host = parsed.Hostname()
		address = parsed.String()
	}
	values := slices.Concat(j.Args, []string{address})
	for _, table := range []map[string]string{j.Env, j.Headers} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			values = append(values, name+"="+table[name])
		}
	}
	for _, mount := range j.Mounts {
		values = append(values, filepath.Base(mount))
	}
	return text.ShortHash(withoutPasswords(strings.Join(values, "\x00"), j.Secrets), 2)
}

// withoutPasswords masks the secrets that are short enough to be in a dictionary, because even
// a 16-bit checksum would help an attacker to narrow down such a secret.
func withoutPasswords(s string, secrets []string) string {
	const minTokenLength = 16
	passwords := slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" || len(secret) >= minTokenLength })
	s = text.Redactor(passwords)(s)
	// A redactor ignores very short secrets, so those are replaced here.
	for _, password := range passwords {
		s = strings.ReplaceAll(s, password, text.Mask)
	}
	return s
}
