package facts

// Stratum is one of the groups from which triage draws tools to check. Only a tool
// whose hints lower risk can have a false hint, so other tools have the empty stratum.
type Stratum string

// A tool is in the first of these that describes it, before any decision is counted.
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
	// Tools lists the tools that were drawn, and also every tool that had an accusation
	// or a lead then. Any other tool whose hints lower risk was unflagged. So a later
	// opinion or ruleset cannot move a tool to a stratum with another chance of being drawn.
	Tools []StratifiedTool `json:"tools"`
}

// StratifiedTool is one tool's place in a draw.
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
