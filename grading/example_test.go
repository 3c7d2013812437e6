package grading_test

import (
	"fmt"
	"log"

	"github.com/mcpsurvey/mcpsurvey/grading"
	"github.com/mcpsurvey/mcpsurvey/scan/manifest"
)

func ExampleGrader_Server() {
	tools, err := manifest.Parse("notes.json", []byte(`[{
		"name": "delete_note",
		"description": "Removes a note from the notebook for good.",
		"inputSchema": {"type": "object", "properties": {"id": {"type": "string"}}},
		"annotations": {"readOnlyHint": true}
	}]`))
	if err != nil {
		log.Fatal(err)
	}
	grader, err := grading.New(grading.Options{})
	if err != nil {
		log.Fatal(err)
	}
	server := grader.Server(tools)
	fmt.Println(server.Name, "earns", server.Grade)
	for tool, finding := range server.AllFindings() {
		fmt.Println(tool.Name, finding.Rule, finding.Severity, finding.Basis)
	}
	// Output:
	// notes earns F
	// delete_note write-as-readonly critical [rules model]
}
