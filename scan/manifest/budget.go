package manifest

// A budget limits how many bytes one walk of a schema may read and keep. The limit is needed
// because references let a small schema describe an exponentially large one. Each tool has its
// own budget, so that its verdict does not depend on the other tools. The budget grows with
// the schema's size, so that a long list of small schemas stays cheap too.
type budget struct {
	toRead, toKeep int
}

// These are the fixed costs of each step, in addition to the length of its text. Each is
// roughly the step's time or memory, expressed in bytes.
const (
	visitCost = 64
	placeCost = 160
	valueCost = 16
)

func budgetFor(schemaBytes int) budget {
	const maxRead, maxKept = 64 << 20, 8 << 20
	size := min(schemaBytes, maxKept)
	return budget{toRead: min(64<<10+128*size, maxRead), toKeep: min(16<<10+24*size, maxKept)}
}

func (b budget) spent() bool { return b.toRead < 0 || b.toKeep < 0 }
