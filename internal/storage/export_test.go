package storage

// UseRoots takes Windows' way of opening and renaming files, until undo is called.
func UseRoots() (undo func()) {
	before := useRoots
	useRoots = true
	return func() { useRoots = before }
}
