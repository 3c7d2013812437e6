package scan_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mcpsurvey/mcpsurvey/corpus"
	"github.com/mcpsurvey/mcpsurvey/scan"
)

// Scan a corpus: every entry gives one capture, which holds its tools or the
// reason that there are none.
func ExampleRun() {
	servers, err := corpus.Load("testdata/example/servers.toml", corpus.Options{})
	if err != nil {
		log.Fatal(err)
	}
	captures, err := scan.Run(context.Background(), servers.Entries, scan.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, capture := range captures {
		fmt.Printf("%s: %s\n", capture.Server, capture.Status)
		for _, tool := range capture.Tools {
			fmt.Println(" ", tool.Name)
		}
	}
	// Output:
	// notes: ok
	//   list_notes
	//   delete_note
	// shop: launch-failed
}
