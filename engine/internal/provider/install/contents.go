package install

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/sumdb/dirhash"
)

// contents lists the files of an unpacked package.
type contents struct {
	dir     string
	files   map[string]fs.FileInfo // by path within dir, with slashes
	program string
}

// readPackage lists the package in dir, following links to files.
func readPackage(dir string, a address) (*contents, error) {
	c := &contents{dir: dir, files: map[string]fs.FileInfo{}}
	if _, err := os.Stat(dir); err != nil {
		return nil, err
	}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if c.program == "" && isProgram(name, a) {
			c.program = filepath.Join(dir, name)
		}
		return c.add(name)
	})
	if err == nil && c.program == "" {
		err = fmt.Errorf("the package holds no program named terraform-provider-%s", a.name)
	}
	return c, err
}

// readProgram lists a lone binary as a package.
func readProgram(path string) (*contents, error) {
	c := &contents{dir: filepath.Dir(path), files: map[string]fs.FileInfo{}, program: path}
	return c, c.add(filepath.Base(path))
}

func isProgram(name string, a address) bool {
	rest, ok := strings.CutPrefix(name, "terraform-provider-"+a.name)
	return ok && !strings.Contains(rest, "/") && (rest == "" || rest == ".exe" || rest[0] == '_')
}

func (c *contents) add(name string) error {
	path := filepath.Join(c.dir, name)
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	c.files[name] = info
	return nil
}

func (c *contents) open(name string) (io.ReadCloser, error) {
	return os.Open(filepath.Join(c.dir, name))
}

// hash returns the h1: hash, which is the one OpenTofu gives the same package.
func (c *contents) hash() (string, error) {
	return dirhash.Hash1(slices.Collect(maps.Keys(c.files)), c.open)
}

// hashed holds the last hash of each program's package, which for a large cloud takes seconds to compute.
var hashed sync.Map // from the program's path to *hashedPackage

type hashedPackage struct {
	mu       sync.Mutex
	contents *contents // guarded by mu; the files as they were when hash was computed
	hash     string    // guarded by mu
}

// currentHash is hash for a package that stays where it is. It reads the files only if they have changed.
func (c *contents) currentHash() (string, error) {
	entry, _ := hashed.LoadOrStore(c.program, &hashedPackage{})
	last := entry.(*hashedPackage)
	last.mu.Lock()
	defer last.mu.Unlock()
	if c.same(last.contents) {
		return last.hash, nil
	}
	trustworthy := c.settled()
	hash, err := c.hash()
	if err == nil && trustworthy {
		last.contents = c
		last.hash = hash
	}
	return hash, err
}

func (c *contents) same(other *contents) bool {
	return other != nil && maps.EqualFunc(c.files, other.files, sameFile)
}

func (c *contents) settled() bool {
	for _, info := range c.files {
		if !settled(info) {
			return false
		}
	}
	return true
}
