package survey

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/report"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
	"github.com/mcpsurvey/mcpsurvey/scan/runs"
)

// publishDay publishes a survey of the servers open and secretco. If obstacle is not
// empty, the publication stops when it comes to put that file in place, and so
// leaves the site as a kill at that moment would.
func publishDay(t *testing.T, site string, day int, obstacle string, embargoed ...string) {
	t.Helper()
	grader, err := grading.New(grading.Options{})
	if err != nil {
		t.Fatal(err)
	}
	s := grader.Survey(grading.Run{ID: "run", Started: time.Date(2026, 3, day, 0, 0, 0, 0, time.UTC)},
		[]*manifest.Manifest{{Server: "open", Status: manifest.OK}, {Server: "secretco", Status: manifest.OK}})
	blocked, aside := filepath.Join(site, obstacle), filepath.Join(t.TempDir(), "aside")
	err = runs.Publish(site, func(create func(string) (io.WriteCloser, error)) error {
		err := report.Site(s, report.SiteOptions{Create: create, Existing: os.DirFS(site), Embargoed: embargoed})
		if obstacle != "" {
			_ = os.Rename(blocked, aside) // A new issue does not have the file yet.
			err = errors.Join(err, os.MkdirAll(filepath.Join(blocked, "in-the-way"), 0o777))
		}
		return err
	})
	if (err != nil) != (obstacle != "") {
		t.Fatalf("day %d with the obstacle %q: %v", day, obstacle, err)
	}
	if obstacle != "" {
		if err := os.RemoveAll(blocked); err != nil {
			t.Fatal(err)
		}
		_ = os.Rename(aside, blocked) // As above.
	}
}

func eachFile(t *testing.T, dir string, visit func(path string) error) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return visit(path)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnEmbargoHoldsOnADamagedSite(t *testing.T) {
	const first, second = "issues/2026-03-01/", "issues/2026-03-02/"
	for name, damage := range map[string]func(t *testing.T, site string){
		"nothing else": func(*testing.T, string) {},
		"stopped while taking the server out": func(t *testing.T, site string) {
			publishDay(t, site, 2, "scorecard.md", "secretco")
		},
		"stopped before a new issue had its archive": func(t *testing.T, site string) {
			publishDay(t, site, 2, second+"issue.jsonl.gz")
		},
		"stopped while putting the server back": func(t *testing.T, site string) {
			publishDay(t, site, 1, "", "secretco")
			publishDay(t, site, 1, first+"servers/secretco.md")
		},
		"killed with a temporary file open": func(t *testing.T, site string) {
			leftover := filepath.Join(site, second, "servers", ".partial-"+strings.Repeat("A", 26))
			if err := errors.Join(os.MkdirAll(filepath.Dir(leftover), 0o777), os.WriteFile(leftover, []byte("secretco"), 0o666)); err != nil {
				t.Fatal(err)
			}
		},
	} {
		for _, copied := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				site := t.TempDir()
				publishDay(t, site, 1, "")
				damage(t, site)
				eachFile(t, site, func(path string) error {
					if copied && strings.HasPrefix(filepath.Base(path), ".") {
						return os.Remove(path)
					}
					return nil
				})
				publishDay(t, site, 3, "", "secretco")
				eachFile(t, site, func(path string) error {
					content, err := os.ReadFile(path)
					if strings.Contains(path+string(content), "secretco") || strings.Contains(path, "unfinished") {
						t.Errorf("%s is left (copied without dot files: %t)", path, copied)
					}
					return err
				})
			})
		}
	}
}

func TestASiteIsLockedWhileItIsWritten(t *testing.T) {
	site := t.TempDir()
	err := runs.Publish(site, func(func(string) (io.WriteCloser, error)) error { return runs.Publish(site, nil) })
	if err == nil || !strings.Contains(err.Error(), "another mcpsurvey") {
		t.Errorf("the second publication gave %v", err)
	}
}
