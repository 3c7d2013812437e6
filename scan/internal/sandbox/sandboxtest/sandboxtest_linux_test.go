package sandboxtest

import "testing"

type ending struct {
	testing.TB
	how string
}

func (e *ending) Fatal(...any) { e.how = "fail" }
func (e *ending) Skip(...any)  { e.how = "skip" }

func TestAnObstacleFailsOnlyInCI(t *testing.T) {
	for _, test := range []struct{ ci, obstacle, want string }{{"true", "no namespaces", "fail"}, {"", "no namespaces", "skip"}, {"true", "", ""}} {
		t.Setenv("CI", test.ci)
		got := &ending{TB: t}
		if Need(got, test.obstacle); got.how != test.want {
			t.Errorf("%+v: got %q", test, got.how)
		}
	}
}
