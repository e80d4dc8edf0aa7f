package install

import (
	"archive/zip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// The largest provider is about 1 GiB, in a handful of files.
const (
	maxPackageBytes = 4 << 30
	maxPackageFiles = 10_000
)

// unzip unpacks an archive into dir, and returns the archive's zh: hash.
func unzip(dir, path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", badArchive(err)
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(sum, file)
	if err != nil {
		return "", badArchive(err)
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return "", badArchive(err)
	}
	if err := checkEntries(archive.File); err != nil {
		return "", badArchive(err)
	}
	for _, entry := range archive.File {
		if entry.Mode().IsDir() {
			continue
		}
		err := copyFile(filepath.Join(dir, entry.Name), entry.Mode(), entry.Open)
		if _, local := errors.AsType[*fs.PathError](err); local && !errors.Is(err, fs.ErrExist) {
			return "", storeError(err)
		}
		if err != nil {
			return "", badArchive(fmt.Errorf("%q: %w", entry.Name, err))
		}
	}
	return fmt.Sprintf("zh:%x", sum.Sum(nil)), nil
}

// checkEntries may trust the stated sizes, because the zip reader fails an entry that outgrows its own.
func checkEntries(entries []*zip.File) error {
	if len(entries) > maxPackageFiles {
		return fmt.Errorf("it holds more than %d files", maxPackageFiles)
	}
	room := uint64(maxPackageBytes)
	for _, entry := range entries {
		switch {
		case !filepath.IsLocal(entry.Name) || strings.Contains(entry.Name, `\`):
			return fmt.Errorf("%q would lie outside the package's folder", entry.Name)
		case !entry.Mode().IsRegular() && !entry.Mode().IsDir():
			return fmt.Errorf("%q is a link or a device", entry.Name)
		case entry.UncompressedSize64 > room:
			return fmt.Errorf("it unpacks to more than %d GiB", maxPackageBytes>>30)
		}
		room -= entry.UncompressedSize64
	}
	return nil
}

func badArchive(err error) error {
	return fault.New(fault.ProviderError, "Use another release, or tell the provider's publisher.",
		"its archive was refused: %w", err)
}

// copyFile makes a new file, which keeps of mode only whether it is executable.
func copyFile(path string, mode fs.FileMode, open func() (io.ReadCloser, error)) error {
	from, err := open()
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	to, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
