package warden

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// mountLayer lays a writable overlay over the folder at target, and keeps what is
// written in the new folder store. Where the kernel refuses an overlay, as it does
// in a user namespace before Linux 5.11, the folder stays read-only.
func (s *server) mountLayer(target, store string) error {
	upper, work := store+"-upper", store+"-work"
	// The image chose the target's name, so that name must not appear among the mount options.
	if err := errors.Join(s.makeOwnFolder(upper), os.Mkdir(work, 0o700), os.Chdir(target)); err != nil {
		return err
	}
	_ = mount("overlay", target, "overlay", inert, "userxattr,lowerdir=.,upperdir="+upper+",workdir="+work)
	return nil
}

// settleHome replaces the image's home with the throwaway one if the server could
// not write there, or if it is sealed, since only the throwaway home is watched.
func (p *Plan) settleHome() {
	at := slices.IndexFunc(p.Env, func(variable string) bool { return strings.HasPrefix(variable, "HOME=") })
	home, info := inImage(strings.TrimPrefix(p.Env[at], "HOME="))
	if p.Sealed || info == nil || unix.Access(home, unix.W_OK) != nil {
		p.Env[at] = "HOME=" + Home
	}
}

// locateInImage resolves Dir and Path once the image has become the root. If the image lacks
// the working folder, the throwaway home is used.
func (p *Plan) locateInImage() error {
	p.settleHome()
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

// inImage resolves a path within the image, and info is nil if nothing is there. It reads each
// link as text, because the kernel would follow the links in /proc to files that the warden
// has open.
func inImage(path string) (resolved string, info fs.FileInfo) {
	resolved, err := filepath.EvalSymlinks(path)
	if err != nil || strings.HasPrefix(resolved+"/", "/proc/") {
		return "", nil
	}
	info, _ = os.Stat(resolved)
	return resolved, info
}
