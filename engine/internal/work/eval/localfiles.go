package eval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// HashFile returns the SHA-256 of a file whose path starts at the root, or "" if no regular file can be read there.
func HashFile(root, path string) string {
	path = realpath.Under(root, path)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, file); err != nil {
		return ""
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// ChangedFiles says which of the local files that the changes rely on are no longer as they were planned.
func ChangedFiles(root string, changes ...*plan.Change) []string {
	var reasons []string
	hashes := map[string]string{}
	for _, c := range changes {
		for _, file := range c.Files {
			now, hashed := hashes[file.Path]
			if !hashed {
				now = HashFile(root, file.Path)
				hashes[file.Path] = now
			}
			switch {
			case now == "" && file.Opened:
				reasons = append(reasons,
					fmt.Sprintf("%s, which %s needs, is missing or unreadable", file.Label, c.Addr))
			case now != "" && now != file.SHA256:
				reasons = append(reasons, fmt.Sprintf("%s changed after %s was planned from it", file.Label, c.Addr))
			}
		}
	}
	return reasons
}
