package facts

// Opinion is a language model's answer about what one tool does. The model is not shown the
// tool's hints.
type Opinion struct {
	// ToolHash is the content hash of the tool that was read.
	ToolHash string `json:"tool_hash"`
	Model    string `json:"model"`
	// Effect and Reach use the same words as the reports. Each is "unknown" or empty if the
	// model could not tell.
	Effect string `json:"effect"`
	Reach  string `json:"reach"`
	// Quote is the part of the tool's text that the answer rests on.
	Quote string `json:"quote"`
}
