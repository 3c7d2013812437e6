package observe

import (
	"strings"
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
)

func TestShortCredentialsAreSwappedWhereverTheyStandAlone(t *testing.T) {
	swap := credentialSwap(&corpus.Entry{Secrets: []string{"pw1"}})
	for _, given := range []string{"pw1", "user=me password=pw1 dbname=x", "https://h/?token=pw1&x=1", "-ppw1", "mysql -ppw1 db", `{"key":"pw1"}`} {
		if got := swap.text(given); got != strings.Replace(given, "pw1", "mcpsurvey-placeholder", 1) {
			t.Errorf("%s became %s", given, got)
		}
	}
	if got := swap.text("--pw10"); got != "--pw10" {
		t.Errorf("another word became %s", got)
	}
}
