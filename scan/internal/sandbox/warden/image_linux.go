package warden

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// locateInImage settles Dir and Path once the image is the root. A working
// folder that the image lacks gives way to the throwaway home.
func (p *Plan) locateInImage() error {
	dir, info := inImage(filepath.Join("/", p.Dir))
	if p.Dir = dir; info == nil || !info.IsDir() {
		p.Dir = Home
	}
	folders := []string{"."}
	if !strings.Contains(p.Path, "/") {
		folders = p.searchPath()
	}
	for _, folder := range folders {
		path := p.Path
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(p.Dir, path)
		}
		if _, info := inImage(path); info != nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			p.Path = path
			return nil
		}
	}
	return execError{syscall.ENOENT}
}

func (p *Plan) searchPath() []string {
	for _, variable := range p.Env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			return filepath.SplitList(value)
		}
	}
	return nil
}

// inImage follows links by their text alone, because the kernel would let those
// in /proc lead to what the warden has open. info is nil if nothing is there.
func inImage(path string) (resolved string, info fs.FileInfo) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || strings.HasPrefix(resolved+"/", "/proc/") {
		return "", nil
	}
	info, _ = os.Stat(resolved)
	return resolved, info
}
