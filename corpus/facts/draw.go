package facts

// Stratum is one of the sets from which triage samples tools for the publisher to check. A
// tool whose hints make it look no safer than MCP's defaults cannot have a false hint, so its
// stratum is empty.
type Stratum string

// A tool is Accused if grading found a false hint, otherwise Suspected if grading suspects
// one, and otherwise Unflagged. The publisher's decisions are not counted.
const (
	Accused   Stratum = "accusation"
	Suspected Stratum = "lead"
	Unflagged Stratum = "unflagged"
)

// Draw records a stratified random sample of the tools of each server's newest version.
type Draw struct {
	// Size and Seed are what was asked for.
	Size int    `json:"size"`
	Seed string `json:"seed"`
	// Tools lists the sampled tools, and every tool that was Accused or Suspected when the
	// sample was taken. Any other tool that could be sampled was Unflagged. Recording this
	// keeps later regrading from moving a tool to a stratum with a different chance of being
	// sampled.
	Tools []StratifiedTool `json:"tools"`
}

// StratifiedTool records a tool's stratum, and whether the tool is in the sample.
type StratifiedTool struct {
	Server   string  `json:"server"`
	ToolHash string  `json:"tool_hash"`
	Stratum  Stratum `json:"stratum"`
	Drawn    bool    `json:"drawn,omitempty"`
}

// Sample says that a scan took a simple random sample of the corpus's entries.
type Sample struct {
	// Size is how many entries were taken, and Of is how many they were taken from.
	Size int    `json:"size"`
	Of   int    `json:"of"`
	Seed string `json:"seed"`
}
