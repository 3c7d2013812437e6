package record

import (
	"testing"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan/internal/resolve"
)

func TestTheChecksumTellsTokensApartButNotPasswords(t *testing.T) {
	sum := func(secret string) string {
		return checksum(&resolve.Job{Entry: corpus.Entry{Env: map[string]string{"PASSWORD": secret}, Secrets: []string{secret}}})
	}
	if sum("1234") != sum("sunshine1") || sum("a-long-token-number-1") == sum("a-long-token-number-2") {
		t.Error("the checksum depends on a password, or ignores a token")
	}
}
