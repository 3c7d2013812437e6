package scan

// room is how many captures of each kind may be under way at once.
type room struct{ launches, remotes int }

// roomWithin shares out the files that this process may have open.
func roomWithin(openFiles int) room {
	const (
		// The program itself, its installs and the files that it is writing.
		reserved = 32
		// A launch holds both ends of its pipes for a moment, and reads /proc.
		perLaunch = 16
		// A connection, a second one for a stream, and one that is being closed.
		perRemote = 3
	)
	half := (openFiles - reserved) / 2
	return room{launches: max(1, half/perLaunch), remotes: max(1, half/perRemote)}
}
