package facts

// Opinion is a language model's reading of one tool, made without its hints.
type Opinion struct {
	// ToolHash is the content hash of the tool that was read.
	ToolHash string `json:"tool_hash"`
	Model    string `json:"model"`
	// Effect and Reach are spelt as in reports. "unknown" or empty says nothing.
	Effect string `json:"effect"`
	Reach  string `json:"reach"`
	// Quote is the part of the tool's text that the answer rests on.
	Quote string `json:"quote"`
}
