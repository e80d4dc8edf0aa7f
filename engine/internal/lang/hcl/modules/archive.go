package modules

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

const (
	maxPackageBytes = 2 << 30
	maxPackageFiles = 100_000
)

// formatOf returns the format of an archive by its name, or "".
func formatOf(name string) string {
	for _, format := range []string{"zip", "tar", "tar.gz", "tgz", "tar.bz2", "tbz2", "tar.xz", "txz"} {
		if strings.HasSuffix(name, "."+format) {
			return format
		}
	}
	return ""
}

// unpack extracts an archive into a new directory.
func unpack(dir, archive, format string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	into := &unpacker{root: root, room: maxPackageBytes}
	if format == "zip" {
		err = into.unzip(archive)
	} else {
		err = into.untar(archive, format)
	}
	if err != nil {
		return fmt.Errorf("its archive was refused: %w", err)
	}
	return nil
}

// unpacker writes beneath one directory, and no more than a package may hold.
type unpacker struct {
	root  *os.Root
	room  int64
	files int
}

func (u *unpacker) unzip(archive string) error {
	entries, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer entries.Close()
	for _, entry := range entries.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.add(entry.Name, entry.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacker) untar(archive, format string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer file.Close()
	var plain io.Reader
	switch format {
	case "tar":
		plain = file
	case "tar.gz", "tgz":
		plain, err = gzip.NewReader(file)
	case "tar.bz2", "tbz2":
		plain = bzip2.NewReader(file)
	default:
		err = fmt.Errorf("plangate reads zip, tar, tar.gz and tar.bz2, and not %q; install it with tofu get", format)
	}
	if err != nil {
		return err
	}
	entries := tar.NewReader(plain)
	for {
		entry, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil, entry.Typeflag == tar.TypeXGlobalHeader:
		case entry.Typeflag == tar.TypeLink:
			err = u.root.Link(entry.Linkname, entry.Name)
		case entry.Typeflag == tar.TypeSymlink:
			err = u.add(entry.Name, fs.ModeSymlink, strings.NewReader(entry.Linkname))
		default:
			err = u.add(entry.Name, entry.FileInfo().Mode(), entries)
		}
		if err != nil {
			return err
		}
	}
}

// add writes one entry. The content of a link is its target.
func (u *unpacker) add(name string, mode fs.FileMode, content io.Reader) error {
	u.files++
	switch {
	case u.files > maxPackageFiles:
		return fmt.Errorf("it holds more than %d files", maxPackageFiles)
	case !filepath.IsLocal(name):
		return fmt.Errorf("%q would lie outside the module", name)
	case mode.IsDir():
		return u.root.MkdirAll(name, 0o755)
	}
	if err := u.root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		if err != nil {
			return err
		}
		return u.root.Symlink(string(target), name)
	}
	file, err := u.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644|mode&0o111)
	if err != nil {
		return err
	}
	written, err := io.Copy(file, io.LimitReader(content, u.room+1))
	u.room -= written
	if u.room < 0 {
		err = fmt.Errorf("it unpacks to more than %d GiB", maxPackageBytes>>30)
	}
	return errors.Join(err, file.Close())
}

func copyDir(to, from string) error { return os.CopyFS(to, os.DirFS(from)) }

// checkLinks refuses a package with a link that leads out of it. Through one, a module would read any file.
func checkLinks(dir string) error {
	dir = realpath.Of(dir)
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink == 0 {
			return err
		}
		target, err := os.Readlink(name)
		if err == nil && !realpath.Within(dir, realpath.Of(realpath.Under(filepath.Dir(name), target))) {
			return fmt.Errorf("its package has a link that leads out of it: %q", strings.TrimPrefix(name, dir)[1:])
		}
		return err
	})
}
