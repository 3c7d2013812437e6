package runs

import (
	"os"
	"path/filepath"
)

// Settings are the flags that decided what was captured, and how. Paths are stored as the user
// typed them, so resolve them with the Path method.
type Settings struct {
	Corpus       string   `json:"corpus,omitempty"`
	HostRate     float64  `json:"host_rate,omitempty"`
	HostJobs     int      `json:"host_jobs,omitempty"`
	CacheDir     string   `json:"cache_dir,omitempty"`
	CacheBytes   int64    `json:"cache_bytes,omitempty"`
	Only         []string `json:"only,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Sandbox      string   `json:"sandbox,omitempty"`
	Timeout      string   `json:"timeout,omitempty"`
	Jobs         int      `json:"jobs,omitempty"`
	InstallJobs  int      `json:"install_jobs,omitempty"`
	RemoteJobs   int      `json:"remote_jobs,omitempty"`
	AllowPrivate bool     `json:"allow_private,omitempty"`
	Bisect       bool     `json:"bisect,omitempty"`
	BisectTools  []string `json:"bisect_tools,omitempty"`
	Fresh        bool     `json:"fresh,omitempty"`
	Observe      bool     `json:"observe,omitempty"`
	ObserveTools []string `json:"observe_tools,omitempty"`
	Code         bool     `json:"code,omitempty"`
	// Previous is what --previous named.
	Previous string `json:"previous,omitempty"`
	// WorkDir is the folder that the scan was started in. run.json has it relative
	// to the run, so that a project can be moved or copied with its runs.
	WorkDir string `json:"work_dir,omitempty"`
}

// Path converts a stored path into one that works from the current folder. If the corpus is no
// longer where the scan found it, the path is returned as it was typed.
func (s Settings) Path(stored string) string {
	path, corpus := filepath.FromSlash(stored), filepath.FromSlash(s.Corpus)
	if path == "" || filepath.IsAbs(path) || s.WorkDir == "" || s.WorkDir == realPath(".") {
		return path
	}
	if !filepath.IsAbs(corpus) {
		corpus = filepath.Join(s.WorkDir, corpus)
	}
	if _, err := os.Stat(corpus); err != nil {
		return path
	}
	return filepath.FromSlash(relativeTo(".", filepath.Join(s.WorkDir, path)))
}

// realPath returns path as an absolute path with links resolved, so that ".." leads to its
// real parent.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func relativeTo(base, path string) string {
	relative, err := filepath.Rel(realPath(base), path)
	if err != nil {
		return path // It is on another drive.
	}
	return filepath.ToSlash(relative)
}

func absoluteFrom(runDir, workDir string) string {
	if workDir == "" || filepath.IsAbs(workDir) {
		return workDir
	}
	return filepath.Join(realPath(runDir), filepath.FromSlash(workDir))
}
