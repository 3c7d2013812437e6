package manifest

// A budget bounds one walk of a schema, in bytes. References let a small schema
// describe an exponentially large one, so the walk is charged for what it reads
// and keeps. Each tool has a budget of its own, so that no verdict depends on a
// sibling, and in proportion to its size, so that a long list of small schemas
// cannot multiply the cost either.
type budget struct {
	toRead, toKeep int
}

// What a step costs beside its text: roughly the time to scan that many bytes,
// or the memory that it takes.
const (
	visitCost = 64
	placeCost = 160
	valueCost = 16
)

func budgetFor(schemaBytes int) budget {
	const mostRead, mostKept = 64 << 20, 8 << 20
	size := min(schemaBytes, mostKept)
	return budget{toRead: min(64<<10+128*size, mostRead), toKeep: min(16<<10+24*size, mostKept)}
}

func (b budget) spent() bool { return b.toRead < 0 || b.toKeep < 0 }
