package cuemod

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
	"github.com/plangate/plangate/policy/plaintext"
)

// sumsFile pins the content of each version, since a registry may let a version be published twice.
// Each line is "example.com/lib@v1.2.0 h1:HASH".
const sumsFile = "cue.mod/plangate.sum"

// sums maps versions, such as "example.com/lib@v1.2.0", to their hashes.
type sums map[string]string

func hashDir(dir string) (string, error) { return dirhash.HashDir(dir, "", dirhash.Hash1) }

func readSums(dir string) (sums, error) {
	const next = "Restore it from version control, or remove it to pin each module afresh."
	data, err := os.ReadFile(filepath.Join(dir, filepath.FromSlash(sumsFile)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New(fault.InvalidSpec, next, "reading %s: %w", sumsFile, err)
	}
	pinned := sums{}
	for i, line := range strings.Split(string(plaintext.Decode(data)), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if len(fields) != 2 || !strings.HasPrefix(fields[1], "h1:") {
			return nil, fault.New(fault.InvalidSpec, next, "%s:%d is not a module and its hash", sumsFile, i+1)
		}
		pinned[fields[0]] = fields[1]
	}
	return pinned, nil
}

// add writes s with the hashes that are new. It drops none, so that going back to a version finds it pinned.
func (s sums) add(dir string, found sums) error {
	all := maps.Clone(s)
	maps.Copy(all, found)
	if len(all) == len(s) {
		return nil
	}
	var text []byte
	for _, version := range slices.Sorted(maps.Keys(all)) {
		text = fmt.Appendf(text, "%s %s\n", version, all[version])
	}
	return unwritable(atomicfile.Update(filepath.Join(dir, filepath.FromSlash(sumsFile)), text))
}
