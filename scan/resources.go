package scan

// room says how many launched and how many remote servers may be captured at once.
type room struct{ launches, remotes int }

// roomWithin divides the limit on open files between launched and remote servers.
func roomWithin(openFiles int) room {
	const (
		// These files are kept for the program itself, its installs and the files that it is
		// writing.
		reserved = 32
		// A launch holds both ends of its pipes for a moment, and reads /proc.
		perLaunch = 16
		// A remote server needs one connection for requests and one for a stream, while a
		// third may still be closing.
		perRemote = 3
	)
	half := (openFiles - reserved) / 2
	return room{launches: max(1, half/perLaunch), remotes: max(1, half/perRemote)}
}
