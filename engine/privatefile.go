package engine

import "github.com/plangate/plangate/engine/internal/sys/atomicfile"

// WritePrivateFile writes a file that only its owner can read, whole or not at all.
// It is for what holds secrets, such as a backup. The file's directory must exist.
func WritePrivateFile(path string, data []byte) error {
	return atomicfile.Write(path, data, 0o600)
}
