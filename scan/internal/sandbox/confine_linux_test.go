package sandbox

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/sandboxtest"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/sandbox/warden"
)

const someUser = 54321

func needSandbox(t *testing.T) {
	t.Helper()
	sandboxtest.Need(t, Obstacle())
}

// needRoot skips in CI too, since only root has the case that the test is about.
func needRoot(t *testing.T) {
	t.Helper()
	if needSandbox(t); !thisMachine().layers.AsNobody {
		t.Skip("needs root")
	}
}

func listen(t *testing.T, network, address string) string {
	t.Helper()
	listener, err := net.Listen(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return network + " " + listener.Addr().String()
}

// running reports whether a process has the mark among its arguments.
func running(mark string) bool {
	return slices.ContainsFunc(glob("/proc", "[0-9]*/cmdline"), func(file string) bool {
		arguments, _ := os.ReadFile(file)
		return bytes.Contains(arguments, []byte(mark))
	})
}

// shortTempDir leaves room for a socket's name.
func shortTempDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "s")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

// TestConfinement makes the same attempts under each mix of layers. Whatever is
// reported as guarded must fail, and with no layers all of it must succeed.
func TestConfinement(t *testing.T) {
	home, corpus := t.TempDir(), shortTempDir(t)
	t.Setenv("HOME", home)
	t.Setenv("UNLISTED", "secret")
	attempts := map[string][]string{
		"files": {
			"read " + put(t, filepath.Join(home, ".ssh", "key"), "secret"),
			"write " + filepath.Join(corpus, "beside"),
			"write " + put(t, filepath.Join(corpus, "servers.toml"), ""),
			fmt.Sprintf("read /proc/%d/environ", os.Getpid()),
		},
		"network": {"dial " + listen(t, "tcp", "127.0.0.1:0")},
		"unix-sockets": {
			"dial " + listen(t, "unix", filepath.Join(corpus, "socket")),
			"dial " + listen(t, "unix", "@"+rand.Text()),
		},
		"processes": {fmt.Sprintf("signal %d", os.Getpid())},
	}
	for name, weaken := range map[string]func(*layers, *Spec){
		"full":                  func(*layers, *Spec) {},
		"build":                 func(_ *layers, s *Spec) { s.Build = true },
		"off":                   func(l *layers, _ *Spec) { *l = layers{} },
		"network allowed":       func(l *layers, s *Spec) { s.Network = true; *l, _ = layersFor(*s) },
		"network, old landlock": func(l *layers, s *Spec) { s.Network = true; *l, _ = layersFor(*s); l.Landlock = min(l.Landlock, 3) },
		"no landlock":           func(l *layers, _ *Spec) { l.Landlock = 0 },
		"no seccomp":            func(l *layers, _ *Spec) { l.Seccomp = false },
		"no private network":    func(l *layers, _ *Spec) { l.Namespaces &^= unix.CLONE_NEWNET },
		"no change of user":     func(l *layers, _ *Spec) { l.AsNobody = false },
		"no namespaces":         func(l *layers, _ *Spec) { l.Namespaces, l.AsNobody = 0, false },
		"only seccomp":          func(l *layers, _ *Spec) { *l = layers{Seccomp: true} },
	} {
		t.Run(name, func(t *testing.T) {
			if name != "off" {
				needSandbox(t)
			}
			s, l := puppetSpec(), thisMachine().layers
			s.Dir, s.ArgPaths = corpus, true
			weaken(&l, &s)
			p := startPuppetIn(t, s, l)
			if (name == "full" || s.Build) && p.Isolation.Level != "full" {
				t.Errorf("isolation is %+v", p.Isolation)
			}
			for protection, orders := range attempts {
				for _, order := range orders {
					if slices.Contains(p.Isolation.Features, protection) {
						p.cannot(order)
					} else if name == "off" || protection == "network" {
						p.can(order)
					}
				}
			}
			p.cannot("getenv UNLISTED")
			p.can("read servers.toml")
			p.can("write $HOME/file")
			p.can(fmt.Sprint("socketpair ", syscall.SOCK_STREAM))
			if l.ScopesSockets() {
				p.can("listen unix $TMPDIR/own")
				p.can("dial unix $TMPDIR/own")
			} else if l.Seccomp {
				p.cannot(fmt.Sprint("socketpair ", syscall.SOCK_DGRAM))
			}

			mark := rand.Text()
			p.can("detach " + mark)
			eventually(t, "the child runs", func() bool { return running(mark) })
			if p.Close(); running(mark) {
				t.Error("a child outlived Close")
			}
		})
	}
}

func TestSealedServerMeetsOnlyItsInterior(t *testing.T) {
	needSandbox(t)
	var inside Interior
	s := puppetSpec()
	s.Seal = func(in Interior) error {
		inside = in
		t.Cleanup(in.Close)
		return errors.Join(in.Home.Mkdir("work", 0o700), in.Home.Lchown("work", in.UID, in.GID))
	}
	p := startPuppet(t, s)
	p.can("write file")
	p.can("dial tcp 127.1.2.3:443")
	p.cannot("dial " + listen(t, "tcp", "127.0.0.1:0"))
	conn, err := inside.HTTPS.Accept()
	if err != nil || conn.LocalAddr().String() != "127.1.2.3:443" {
		t.Fatalf("accepted %v, %v", conn, err)
	}
	conn.Close()
	p.Close()
	if content, err := inside.Home.ReadFile("work/file"); string(content) != "written" {
		t.Errorf("the file holds %q, %v", content, err)
	}

	for _, unseal := range []func(*Spec){
		func(s *Spec) { s.Network = true }, func(s *Spec) { s.Mode = "off" }, func(s *Spec) { s.Wrapper = []string{"env"} },
	} {
		s := s
		unseal(&s)
		if _, err := Start(t.Context(), s); !errors.Is(err, ErrUnavailable) {
			t.Errorf("%+v gave %v", s, err)
		}
	}
	s.Seal = func(in Interior) error { in.Close(); return os.ErrInvalid }
	if _, err := Start(t.Context(), s); !errors.Is(err, os.ErrInvalid) {
		t.Errorf("a failure in Seal gave %v", err)
	}
}

func TestBuildRunsOnlyInTheFullSandbox(t *testing.T) {
	for _, s := range []Spec{{Network: true}, {Mode: "off"}, {Wrapper: []string{"env"}}, {Trusted: true}} {
		s.Program, s.Build = "true", true
		if _, err := Start(t.Context(), s); !errors.Is(err, ErrUnavailable) {
			t.Errorf("%+v gave %v", s, err)
		}
	}
	if _, err := start(t.Context(), Spec{Program: "true", Build: true}, layers{Seccomp: true}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("a weak machine gave %v", err)
	}
}

func TestTrustedProgramIsStoppedAtItsWriteLimit(t *testing.T) {
	p := startPuppet(t, Spec{Program: "sh", Args: []string{"-c", "cat /dev/zero >/dev/null"}, Trusted: true, WrittenBytes: 1 << 20})
	if exit := p.ending(); !p.AtLimit() {
		t.Errorf("Exit = %q", exit)
	}
}

func TestSealedServerGetsNoEnvFileOrPipe(t *testing.T) {
	needSandbox(t)
	s := puppetSpec("--env-file=" + put(t, filepath.Join(t.TempDir(), "prod.env"), "KEY=secret"))
	s.Dir, s.ArgPaths = t.TempDir(), true
	s.Seal = func(in Interior) error { in.Close(); return nil }
	link(t, put(t, filepath.Join(s.Dir, "config", "keys"), "KEY=secret"), filepath.Join(s.Dir, ".env.local"))
	put(t, filepath.Join(s.Dir, ".env"), "KEY=secret")
	pipe := filepath.Join(s.Dir, "pipe")
	if err := unix.Mkfifo(pipe, 0o666); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	p := startPuppet(t, s)
	for _, file := range []string{".env", ".env.local", strings.TrimPrefix(s.Args[1], "--env-file=")} {
		if got := p.can("read " + file); got != "" {
			t.Errorf("%s holds %q", file, got)
		}
	}
	p.cannot("write .env")
	p.can("write $TMPDIR/file")
	if thisMachine().layers.Landlock > 0 {
		p.cannot("write pipe")
	}
}

func TestNothingSurvivesTheScannersDeath(t *testing.T) {
	inBothModes(t, func(t *testing.T, s Spec) {
		scanner := exec.Command(s.Program, s.Args...)
		orders, _ := scanner.StdinPipe()
		answers, _ := scanner.StdoutPipe()
		if err := scanner.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _ = scanner.Process.Kill(); _ = scanner.Wait() }()
		mark := rand.Text()
		fmt.Fprintln(orders, "scan", s.Mode, mark)
		var home string
		if _, err := fmt.Fscanf(bufio.NewReader(answers), "ok %q", &home); err != nil || !running(mark) {
			t.Fatalf("the server did not start: %v", err)
		}
		if err := scanner.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the server, its child and its home are gone", func() bool {
			_, err := os.Stat(home)
			return err != nil && !running(mark)
		})
	})
}

func TestServerHasNoPrivileges(t *testing.T) { checkNoPrivileges(t, puppetSpec()) }

func TestBuildHasNoPrivileges(t *testing.T) {
	s := puppetSpec()
	s.Build = true
	checkNoPrivileges(t, s)
}

func checkNoPrivileges(t *testing.T, s Spec) {
	needSandbox(t)
	leaked, err := syscall.Open(put(t, filepath.Join(t.TempDir(), "leaked"), "secret"), syscall.O_RDONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer syscall.Close(leaked)
	p := startPuppet(t, s)
	status := p.can("read /proc/self/status")
	for _, want := range []string{"CapPrm:\t0000000000000000", "CapBnd:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
		if !strings.Contains(status, want) {
			t.Errorf("status lacks %q", want)
		}
	}
	if hostRoot() && p.can("getuid") == "0" {
		t.Error("the server is root")
	}
	if open := p.can("sh ls -l /proc/self/fd/"); strings.Contains(open, "leaked") || strings.Contains(open, "socket") {
		t.Errorf("descriptors were inherited:\n%s", open)
	}
	p.cannot("read /proc/1/environ")
	if _, err := exec.LookPath("unshare"); err == nil {
		p.cannot("sh unshare --user true")
	}
	if p.Home != warden.Home || p.can("sh id -un") != "server" {
		t.Errorf("home %q, user %q", p.Home, p.can("sh id -un"))
	}
}

func TestRootsServerReadsItsOwnFilesAndNotRoots(t *testing.T) {
	needRoot(t)
	s := puppetSpec()
	s.Dir, s.ArgPaths = t.TempDir(), true
	script, secret := put(t, filepath.Join(s.Dir, "script"), ""), put(t, filepath.Join(s.Dir, "root-only"), "")
	if err := errors.Join(os.Chmod(s.Dir, 0o700), os.Chown(s.Dir, someUser, someUser), os.Chown(script, someUser, someUser)); err != nil {
		t.Fatal(err)
	}
	ofRoot, _ := os.Stat(secret)
	tree, err := nobodysMount(shownPath{source: s.Dir, info: ofRoot})
	if err != nil {
		sandboxtest.Need(t, "owners cannot be mapped here: "+err.Error())
	}
	tree.Close()
	p := startPuppet(t, s)
	p.can("read " + script)
	p.cannot("read " + secret)
}

func TestLimits(t *testing.T) {
	inBothModes(t, func(t *testing.T, base Spec) {
		for _, test := range []struct {
			limit               func(*Spec)
			within, past, cause string
		}{
			{func(s *Spec) { s.Processes = 40 }, "spawn 3", "spawn 80", "the limit of 40 processes and threads"},
			{func(s *Spec) { s.MemoryBytes = 128 << 20 }, "reserve 1024", "touch 160", "the memory limit of 128 MB"},
			{func(s *Spec) { s.ScratchBytes = 2 << 20 }, "fill 1", "fill 3", "the scratch space limit of 2 MB"},
		} {
			s := base
			s.Env = map[string]string{"GOMAXPROCS": "2"}
			test.limit(&s)
			p := startPuppet(t, s)
			p.can(test.within)
			p.tell(test.past)
			if exit := p.ending(); exit != "killed at "+test.cause || !p.AtLimit() || !p.Signalled() {
				t.Errorf("%s: Exit = %q", test.past, exit)
			}
		}
	})
}

func TestRunningOutOfFilesIsNotTakenForAWeakMachine(t *testing.T) {
	needSandbox(t)
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	probe := onceItWorks(tryCandidates)
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	_, probeErr := probe()
	_, startErr := Start(t.Context(), puppetSpec())
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if !errors.Is(probeErr, syscall.EMFILE) || !errors.Is(startErr, syscall.EMFILE) {
		t.Errorf("probing gave %v, and starting %v", probeErr, startErr)
	}
	if found, err := probe(); err != nil || found.layers != thisMachine().layers {
		t.Errorf("the next probe found %+v, %v", found, err)
	}
}

func TestKernelEnforcesTheProcessLimitToo(t *testing.T) {
	needSandbox(t)
	s := puppetSpec()
	s.Processes = 100
	limits := strings.Join(strings.Fields(startPuppet(t, s).can("read /proc/self/limits")), " ")
	if !strings.Contains(limits, "Max processes 116 132") {
		sandboxtest.Need(t, "the kernel cannot count one sandbox's processes")
	}
	// The shell stops at the first fork that fails, unless it is killed first.
	p := startPuppet(t, Spec{Program: "sh", Args: []string{"-c", "for i in $(seq 60); do sleep 60 & echo; done"}, Processes: 4})
	exit := p.ending()
	started := 0
	for _, err := p.answers.ReadString('\n'); err == nil; _, err = p.answers.ReadString('\n') {
		started++
	}
	if started > 20 || !strings.Contains(exit, "limit of 4 processes") {
		t.Errorf("%d children started; Exit = %q", started, exit)
	}
}

// TestAsOrdinaryUser repeats the suite without root, where the sandbox is built another way.
func TestAsOrdinaryUser(t *testing.T) {
	needRoot(t)
	dir := shortTempDir(t)
	binary, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	suite := exec.Command(filepath.Join(dir, "suite"), "-test.v", "-test.skip=E2E")
	if err := errors.Join(os.WriteFile(suite.Path, binary, 0o755), os.Chmod(suite.Path, 0o755), os.Chown(dir, someUser, someUser)); err != nil {
		t.Fatal(err)
	}
	suite.Dir, suite.Env = dir, []string{"PATH=" + systemPath, "HOME=" + dir, "CI=" + os.Getenv("CI")}
	suite.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: someUser, Gid: someUser}}
	out, err := suite.CombinedOutput()
	if errors.Is(err, os.ErrPermission) {
		sandboxtest.Need(t, "the temporary folder is root's alone")
	}
	if t.Logf("%s", out); err != nil {
		t.Error(err)
	}
}

func BenchmarkLaunchBare(b *testing.B) {
	for b.Loop() {
		if err := exec.Command("true").Run(); err != nil {
			b.Fatal(err)
		}
	}
}
