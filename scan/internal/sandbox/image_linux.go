package sandbox

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

// maxImageParts limits the number of mounts and links that one image may need.
const maxImageParts = 2000

// imageViewer collects the files that a server from an image may see. It mounts the image's
// files and folders one by one, leaving gaps for the sandbox's own folders and the Spec's
// mounts. That way no mount point lies behind one of the image's links, which could otherwise
// lead to the host's files while the root is being built.
func imageViewer(s Spec) (*viewer, error) {
	v := newViewer(machinePaths(s.Network))
	for _, path := range s.Mounts {
		if err := v.mount(absolute("", path)); err != nil {
			return nil, err
		}
	}
	root, err := realPath(s.Root)
	if err == nil {
		taken := slices.Concat(warden.OwnPaths(s.Seal != nil), v.folders, slices.Collect(maps.Keys(v.shown)), slices.Collect(maps.Keys(v.links)))
		for _, temp := range []string{"/tmp", "/var/tmp"} {
			// With this spelling, the sandbox keeps its own folder and the image's files are
			// shown inside it.
			taken[slices.Index(taken, temp)] = temp + "/."
		}
		err = v.showImageFolder(root, "/", taken)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the unpacked image: %w", err)
	}
	return v, nil
}

func (v *viewer) showImageFolder(root, dir string, taken []string) error {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return err
	}
	if len(v.shown)+len(v.links)+len(entries) > maxImageParts {
		return fmt.Errorf("its folder %s has too many entries", dir)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		source := filepath.Join(root, path)
		info, err := entry.Info()
		switch {
		case err != nil, slices.Contains(taken, path):
		case slices.ContainsFunc(taken, func(own string) bool { return within(own, path) }):
			if info.IsDir() {
				err = v.showImageFolder(root, path, taken)
			}
		case info.Mode()&fs.ModeSymlink != 0:
			v.links[path], err = os.Readlink(source)
		case info.IsDir() || info.Mode().IsRegular():
			v.shown[path] = shownPath{source: source, info: info, own: true, layered: info.IsDir()}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
