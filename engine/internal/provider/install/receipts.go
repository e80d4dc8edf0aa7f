package install

import (
	"encoding/hex"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/secrets"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
	"github.com/plangate/plangate/engine/internal/sys/ctime"
)

const (
	// largePackage is the size from which reading a package costs more than starting its program.
	largePackage = 64 << 20
	// mostReceipts is how many a store keeps. The oldest make room.
	mostReceipts = 256
	receiptsName = "receipts"
)

// BinaryFor is Binary for an estate, which reads a large package only once while its files stay the same.
// Without that, every command that starts the AWS provider would first hash a gigabyte.
//
// A package that matched its pin gets a receipt in the store: a digest of the pin, and of the identity, size
// and change time of each file. It is keyed with the estate's secret, so whoever can write only the store cannot
// make one for another program.
func (p *Installed) BinaryFor(estate secrets.Key) (string, error) {
	receipt, program := p.receipt(estate)
	if receipt == "" {
		return p.Binary()
	}
	path := filepath.Join(p.home, receiptsName)
	text, _ := os.ReadFile(path) // Without it, the package is read.
	receipts := strings.Fields(string(text))
	if slices.Contains(receipts, receipt) {
		return program, nil
	}
	program, err := p.Binary()
	if err != nil {
		return "", err
	}
	if now, _ := p.receipt(estate); now == receipt {
		receipts = append(receipts[max(0, len(receipts)+1-mostReceipts):], receipt)
		_ = atomicfile.Write(path, []byte(strings.Join(receipts, "\n")+"\n"), 0o600) // The store may be read-only.
	}
	return program, nil
}

// receipt returns the one that the package would have as it is now, and its program. It is "" if there can be none.
func (p *Installed) receipt(estate secrets.Key) (receipt, program string) {
	if IsBuiltin(p.Source) || len(estate) == 0 {
		return "", ""
	}
	found, err := p.contents()
	if err != nil || !found.settled() {
		return "", ""
	}
	parts := [][]byte{[]byte(found.program), []byte(strings.Join(p.pin.Hashes, " "))}
	var size int64
	for _, name := range slices.Sorted(maps.Keys(found.files)) {
		stamp, known := ctime.Stamp(found.files[name])
		if !known {
			return "", ""
		}
		parts = append(parts, []byte(name), []byte(stamp))
		size += found.files[name].Size()
	}
	if size < largePackage {
		return "", ""
	}
	return hex.EncodeToString(estate.Sum("provider package", parts...)), found.program
}
