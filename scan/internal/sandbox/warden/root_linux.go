package warden

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// While the root is built, the host's files and the new root sit side by side.
const (
	oldRoot = "/old"
	newRoot = "/new"
	scratch = "/scratch"
)

const (
	hostname = "sandbox"
	inert    = unix.MS_NOSUID | unix.MS_NODEV
	// ReadOnly are the attributes of every bind.
	ReadOnly = unix.MOUNT_ATTR_RDONLY | unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
)

func devices() []string {
	return []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
}

func writable() []string { return []string{Home, Temp, "/tmp", "/var/tmp", "/dev/shm"} }

// OwnPaths are the files and folders that the sandbox supplies itself.
func OwnPaths(sealed bool) []string {
	s := server{plan: Plan{Sealed: sealed}}
	return slices.Concat(writable(), []string{"/dev", "/proc"}, slices.Collect(maps.Keys(s.ownFiles())))
}

// enterRoot replaces the host's file system with one that holds only what the server may see.
func (s *server) enterRoot() error {
	// The umask is cleared so that the modes below apply exactly. The server then starts with
	// the usual one.
	unix.Umask(0)
	defer unix.Umask(0o022)
	for _, step := range []func() error{stage, s.mountScratch, s.layOut, mountDevices, s.mountProc, s.mountView, s.mountBlanks, s.pivot} {
		if err := step(); err != nil {
			return fmt.Errorf("building the server's root: %w", err)
		}
	}
	return nil
}

func mount(source, target, kind string, flags uintptr, options string) error {
	if err := unix.Mount(source, target, kind, flags, options); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

// stage moves to a temporary root, with the host's files under oldRoot. It mounts that root
// over an existing folder, so that nothing is created on the host. Pivoting uncovers that
// folder again.
func stage() error {
	const borrowed = "/dev"
	if err := mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return err
	}
	if err := mount("tmpfs", borrowed, "tmpfs", inert, "mode=0755"); err != nil {
		return err
	}
	for _, dir := range []string{oldRoot, newRoot, scratch} {
		if err := os.Mkdir(borrowed+dir, 0o755); err != nil {
			return err
		}
	}
	if err := unix.PivotRoot(borrowed, borrowed+oldRoot); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	return errors.Join(os.Chdir("/"), mount("tmpfs", newRoot, "tmpfs", inert, "mode=0755"))
}

func (s *server) identity() (uid, gid int) {
	if s.plan.Layers.AsNobody {
		return Nobody, Nobody
	}
	return os.Getuid(), os.Getgid()
}

// mountScratch puts all the writable folders on one file system of fixed size.
func (s *server) mountScratch() error {
	bytes := s.plan.Limits.ScratchBytes
	options := fmt.Sprintf("mode=0755,size=%d,nr_inodes=%d", bytes, bytes/block+1024)
	if err := mount("tmpfs", scratch, "tmpfs", inert, options); err != nil {
		return err
	}
	folders := writable()
	if s.plan.Image {
		folders = slices.Insert(folders, 0, "/")
	}
	for i, dir := range folders {
		source := filepath.Join(scratch, strconv.Itoa(i))
		if err := errors.Join(s.makeOwnFolder(source), os.MkdirAll(newRoot+dir, s.folderMode()|0o200), mount(source, newRoot+dir, "", unix.MS_BIND, "")); err != nil {
			return err
		}
	}
	return nil
}

// makeOwnFolder makes a folder that belongs to the server.
func (s *server) makeOwnFolder(path string) error {
	uid, gid := s.identity()
	return errors.Join(os.Mkdir(path, 0o700), os.Chown(path, uid, gid))
}

// folderMode is the mode of the folders that lead to the mount points. They are
// read-only even under /tmp, so that a write beside a bind fails there too. Only
// an image may write in them.
func (s *server) folderMode() fs.FileMode {
	if s.plan.Image {
		return 0o777
	}
	return 0o555
}

// layOut creates every mount point and link. It runs before the host's folders are mounted, so
// that it cannot write to one by mistake.
func (s *server) layOut() error {
	view, mode := s.plan.View, s.folderMode()
	var errs []error
	for _, dir := range view.Folders {
		errs = append(errs, os.MkdirAll(newRoot+dir, mode))
	}
	for _, bind := range view.Binds {
		if bind.Dir {
			errs = append(errs, os.MkdirAll(newRoot+bind.Path, mode))
		} else {
			errs = append(errs, create(bind.Path, "", mode))
		}
	}
	for name, content := range s.ownFiles() {
		if _, linked := view.Links[name]; !linked {
			errs = append(errs, create(name, content, mode))
		}
	}
	for link, target := range view.Links {
		errs = append(errs, os.MkdirAll(newRoot+filepath.Dir(link), mode))
		if err := os.Symlink(target, newRoot+link); !errors.Is(err, fs.ErrExist) {
			errs = append(errs, err)
		}
	}
	return errors.Join(errs...)
}

func create(name, content string, folderMode fs.FileMode) error {
	if err := os.MkdirAll(newRoot+filepath.Dir(name), folderMode); err != nil {
		return err
	}
	return os.WriteFile(newRoot+name, []byte(content), 0o444)
}

// ownFiles returns made-up versions of the system files that runtimes look for, since the real ones
// would describe the host. If the server is also allowed the real file, that is mounted on top.
func (s *server) ownFiles() map[string]string {
	uid, gid := s.identity()
	files := map[string]string{
		"/etc/passwd":        fmt.Sprintf("server:x:%d:%d::%s:/bin/sh\n", uid, gid, Home),
		"/etc/group":         fmt.Sprintf("server:x:%d:\n", gid),
		"/etc/hostname":      hostname + "\n",
		"/etc/hosts":         "127.0.0.1 localhost " + hostname + "\n::1 localhost\n",
		"/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
		"/etc/machine-id":    strings.Repeat("5a", 16) + "\n",
	}
	if s.plan.Sealed {
		files["/etc/resolv.conf"] = "nameserver 127.0.0.1\n"
	}
	return files
}

func mountDevices() error {
	var errs []error
	for _, device := range devices() {
		errs = append(errs, create(device, "", 0o555), mount(oldRoot+device, newRoot+device, "", unix.MS_BIND, ""))
	}
	for name, target := range map[string]string{"fd": "", "stdin": "/0", "stdout": "/1", "stderr": "/2"} {
		errs = append(errs, os.Symlink("/proc/self/fd"+target, newRoot+"/dev/"+name))
	}
	return errors.Join(errs...)
}

// mountProc gives the server a /proc of its own. Where a container masks parts of
// its /proc, the kernel refuses a new one, and the server does without.
func (s *server) mountProc() error {
	const target, flags = newRoot + "/proc", inert | unix.MS_NOEXEC | unix.MS_RDONLY
	if err := os.MkdirAll(target, 0o555); err != nil {
		return err
	}
	s.lacksProc = mount("proc", target, "proc", flags, "") != nil
	return nil
}

func (s *server) mountView() error {
	for i, bind := range s.plan.View.Binds {
		err := s.mountBind(bind)
		if err == nil && bind.Layered {
			err = s.mountLayer(newRoot+bind.Path, filepath.Join(scratch, "layer"+strconv.Itoa(i)))
		}
		if err != nil {
			return fmt.Errorf("showing %s: %w", bind.Path, err)
		}
	}
	return nil
}

func (s *server) mountBlanks() error {
	const blank = "/blank"
	errs := []error{os.WriteFile(blank, nil, 0o444)}
	for _, path := range s.plan.View.Blanks {
		errs = append(errs, mount(blank, newRoot+path, "", unix.MS_BIND, ""), remount(newRoot+path))
	}
	return errors.Join(errs...)
}

func (s *server) mountBind(bind Bind) error {
	target := newRoot + bind.Path
	if bind.Tree != 0 {
		defer unix.Close(bind.Tree)
		return unix.MoveMount(bind.Tree, "", unix.AT_FDCWD, target, unix.MOVE_MOUNT_F_EMPTY_PATH)
	}
	if err := unix.Mount(oldRoot+bind.Source, target, "", unix.MS_BIND|unix.MS_REC, ""); err != nil {
		return err
	}
	if unix.MountSetattr(unix.AT_FDCWD, target, unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: ReadOnly}) == nil {
		return nil
	}
	return s.remountReadOnly(target)
}

// remountReadOnly makes a mount and all the mounts under it read-only, one at a time. It is
// for kernels before Linux 5.12, which cannot do that in one call.
func (s *server) remountReadOnly(target string) error {
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	if err := remount(target); err != nil {
		return err
	}
	for line := range strings.Lines(s.table.read("self/mountinfo")) {
		point := unescape.Replace(strings.Split(line, " ")[4])
		if !strings.HasPrefix(point, target+"/") {
			continue
		}
		// These errors are for a mount that is covered or otherwise out of reach.
		err := remount(point)
		if err != nil && !errors.Is(err, unix.EINVAL) && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EACCES) {
			return err
		}
	}
	return nil
}

func remount(point string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(point, &stat); err != nil {
		return err
	}
	// A user namespace may not remove the noexec flag, so the remount has to keep it.
	return unix.Mount("", point, "", uintptr(stat.Flags)&unix.MS_NOEXEC|unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY|inert, "")
}

// pivot makes the new root the only one. Unless it is an image's, it becomes read-only.
func (s *server) pivot() error {
	flags := uintptr(unix.MS_BIND | unix.MS_REMOUNT | inert)
	if !s.plan.Image {
		flags |= unix.MS_RDONLY
	}
	if err := errors.Join(mount("", newRoot, "", flags, ""), os.Chdir(newRoot)); err != nil {
		return err
	}
	// This stacks the staging root on the new one, from where it is detached.
	if err := unix.PivotRoot(".", "."); err != nil {
		return os.NewSyscallError("pivot_root", err)
	}
	if err := unix.Unmount(".", unix.MNT_DETACH); err != nil {
		return os.NewSyscallError("umount", err)
	}
	// The namespace's own /proc is quicker to read than the host's.
	if table, err := openProcessTable(); err == nil {
		// The host's /proc must be closed now. The kernel looks up the working folder and the
		// interpreter before it closes descriptors on exec, so either could reach the host
		// through /proc/self/fd/N.
		s.table.root.Close()
		s.table = table
		s.table.private = true
	}
	return os.Chdir("/")
}
