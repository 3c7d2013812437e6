package facts

// Publisher is the person or group that publishes a survey under its name.
type Publisher struct {
	// Title is the survey's heading.
	Title string `json:"title,omitempty"`
	Name  string `json:"name,omitempty"`
	// Contact is where a maintainer can dispute a finding.
	Contact string `json:"contact,omitempty"`
}
