package sarif

import "github.com/mcpsurvey/mcpsurvey/grading"

type (
	log struct {
		Schema  string `json:"$schema"`
		Version string `json:"version"`
		Runs    []run  `json:"runs"`
	}
	run struct {
		Tool        tool         `json:"tool"`
		Invocations []invocation `json:"invocations"`
		Results     []result     `json:"results"`
	}
	tool struct {
		Driver driver `json:"driver"`
	}
	driver struct {
		Name    string `json:"name"`
		Version string `json:"version,omitempty"`
		Rules   []rule `json:"rules"`
	}
	rule struct {
		ID            string        `json:"id"`
		Name          string        `json:"name"`
		Short         message       `json:"shortDescription"`
		Full          message       `json:"fullDescription"`
		Help          message       `json:"help"`
		Configuration configuration `json:"defaultConfiguration"`
		Properties    properties    `json:"properties"`
	}
	configuration struct {
		Level string `json:"level"`
	}
	properties struct {
		Tags     []string         `json:"tags,omitempty"`
		Score    string           `json:"security-severity,omitempty"`
		Severity grading.Severity `json:"severity,omitempty"`
	}
	message struct {
		Text string `json:"text"`
	}
	invocation struct {
		Successful    bool           `json:"executionSuccessful"`
		Notifications []notification `json:"toolExecutionNotifications,omitempty"`
	}
	notification struct {
		Level   string  `json:"level"`
		Message message `json:"message"`
	}
	result struct {
		RuleID       string        `json:"ruleId"`
		RuleIndex    int           `json:"ruleIndex"`
		Level        string        `json:"level"`
		Message      message       `json:"message"`
		Locations    []location    `json:"locations"`
		Fingerprints fingerprints  `json:"partialFingerprints"`
		Suppressions []suppression `json:"suppressions,omitempty"`
		Properties   properties    `json:"properties"`
	}
	fingerprints struct {
		Ours string `json:"mcpsurvey/v1"`
		// GitHub follows an alert from one upload to the next by this key alone.
		GitHub string `json:"primaryLocationLineHash"`
	}
	location struct {
		Physical physical  `json:"physicalLocation"`
		Logical  []logical `json:"logicalLocations,omitempty"`
	}
	physical struct {
		Artifact artifact `json:"artifactLocation"`
		Region   region   `json:"region"`
	}
	artifact struct {
		URI string `json:"uri"`
	}
	region struct {
		StartLine int `json:"startLine"`
	}
	logical struct {
		Name string `json:"fullyQualifiedName"`
	}
	suppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)
