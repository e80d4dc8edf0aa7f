package bolt

// copyAccess does nothing: on Windows a new file takes its rights from its directory.
func copyAccess(_, _ string) error { return nil }
