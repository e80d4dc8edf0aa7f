package functions

import (
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// Files is what the functions read in place of the disk. A path is absolute, or relative to the root.
type Files interface {
	// ReadFile returns a file's bytes. For a missing file its error is fs.ErrNotExist.
	ReadFile(path string) ([]byte, error)
	// Checksum returns a file's digest by "md5", "sha1", "sha256" or "sha512", which may be of a very large file.
	Checksum(path, algorithm string) ([]byte, error)
	// Exists reports whether there is such a file. It is an error if the path is a directory's.
	Exists(path string) (bool, error)
	// Glob lists the regular files whose paths from dir match the pattern, by those paths, with slashes.
	Glob(dir, pattern string) ([]string, error)
}

func (env Env) fileFunctions() map[string]function.Function {
	return map[string]function.Function{
		"file":             ofString(env.readText),
		"filebase64":       env.ofFile(toBase64),
		"filebase64sha256": env.ofChecksum("sha256", toBase64),
		"filebase64sha512": env.ofChecksum("sha512", toBase64),
		"fileexists":       define(cty.Bool, stringParams("path"), env.fileExists),
		"filemd5":          env.ofChecksum("md5", hex.EncodeToString),
		"fileset":          define(cty.Set(cty.String), stringParams("path", "pattern"), env.fileSet),
		"filesha1":         env.ofChecksum("sha1", hex.EncodeToString),
		"filesha256":       env.ofChecksum("sha256", hex.EncodeToString),
		"filesha512":       env.ofChecksum("sha512", hex.EncodeToString),
	}
}

// pathFunctions work on the text of a path, and read nothing.
func (env Env) pathFunctions() map[string]function.Function {
	return map[string]function.Function{
		"abspath":    ofString(env.absolute),
		"basename":   ofString(func(name string) (string, error) { return filepath.Base(name), nil }),
		"dirname":    ofString(func(name string) (string, error) { return filepath.Dir(name), nil }),
		"pathexpand": ofString(env.expandHome),
	}
}

func (env Env) absolute(name string) (string, error) {
	if !filepath.IsAbs(name) {
		name = filepath.Join(env.Dir, name)
	}
	return filepath.ToSlash(filepath.Clean(name)), nil
}

func (env Env) expandHome(name string) (string, error) {
	rest, atHome := strings.CutPrefix(name, "~")
	if !atHome {
		return name, nil
	}
	if rest != "" && rest[0] != '/' && rest[0] != '\\' {
		return "", function.NewArgErrorf(0, "~ must be followed by a slash: another user's home cannot be named")
	}
	return filepath.Join(env.Home, rest), nil
}

func (env Env) read(name string) ([]byte, error) {
	name, err := env.expandHome(name)
	if err != nil {
		return nil, err
	}
	data, err := env.Files.ReadFile(name)
	return data, explainMissing(err)
}

func (env Env) ofChecksum(algorithm string, spell func([]byte) string) function.Function {
	return ofString(func(name string) (string, error) {
		name, err := env.expandHome(name)
		if err != nil {
			return "", err
		}
		sum, err := env.Files.Checksum(name, algorithm)
		return spell(sum), explainMissing(err)
	})
}

func explainMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return function.NewArgErrorf(0, "there is no such file. A relative path starts at the root, "+
			"so begin a module's with ${path.module}. If a resource writes the file, read that resource's attributes")
	}
	return err
}

func (env Env) readText(name string) (string, error) {
	data, err := env.read(name)
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", function.NewArgErrorf(0, "the file is not UTF-8 text. Use filebase64, or a hash such as filemd5")
	}
	return string(data), nil
}

func (env Env) ofFile(f func([]byte) string) function.Function {
	return ofString(func(name string) (string, error) {
		data, err := env.read(name)
		return f(data), err
	})
}

func (env Env) fileExists(args []cty.Value) (cty.Value, error) {
	name, err := env.expandHome(args[0].AsString())
	if err != nil {
		return cty.NilVal, err
	}
	exists, err := env.Files.Exists(name)
	return cty.BoolVal(exists), err
}

// fileSet first moves the pattern's plain directories to the path, so that Glob never meets "..":
// fileset("a", "../b/*.txt") asks for *.txt in b, and puts "../b" before each name.
func (env Env) fileSet(args []cty.Value) (cty.Value, error) {
	dir, pattern := args[0].AsString(), path.Join(".", args[1].AsString())
	if !doublestar.ValidatePattern(pattern) {
		return cty.NilVal, function.NewArgErrorf(1, "this is not a valid pattern: check its brackets and braces")
	}
	base, pattern := doublestar.SplitPattern(pattern)
	names, err := env.Files.Glob(path.Join(filepath.ToSlash(dir), base), pattern)
	if err != nil {
		return cty.NilVal, err
	}
	members := cty.NewValueSet(cty.String)
	for _, name := range names {
		members.Add(cty.StringVal(path.Join(base, name)))
	}
	return cty.SetValFromValueSet(members), nil
}
