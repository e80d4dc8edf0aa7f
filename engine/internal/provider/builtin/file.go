package builtin

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/model/schema"
	"github.com/plangate/plangate/engine/internal/provider/serve"
	"github.com/plangate/plangate/engine/internal/sys/atomicfile"
)

const defaultFileMode = 0o644

var (
	fileBlock = &schema.Block{
		Description: "A text file inside the root. An edit or deletion by hand shows as drift. Import it by its path.",
		Attributes: map[string]*schema.Attribute{
			"path": {
				Type:     cty.String,
				Required: true,
				Description: "The file's path, relative to the root; missing directories are created. " +
					"It may not leave the root, pass through a link, or name a .cue file, cue.mod, the lock file, " +
					"the state or .git. A change replaces the file.",
			},
			"content": {Type: cty.String, Required: true, Description: "The file's text. It is updated in place."},
			"mode": {
				Type:     cty.String,
				Optional: true,
				Description: `Permissions in octal, such as "0600". ` +
					`When unset, a new file gets "0644" and later changes are left alone.`,
			},
			"id": {
				Type:        cty.String,
				Computed:    true,
				Description: "The path in its shortest spelling, with slashes.",
			},
			"sha256": {
				Type:        cty.String,
				Computed:    true,
				Description: "The SHA-256 of the file's bytes, in hexadecimal.",
			},
		},
	}
	// The owner must be able to read the file, or it could not be checked for drift.
	validMode     = regexp.MustCompile(`^0?[4-7][0-7]{2}$`)
	pathAttribute = cty.GetAttrPath("path")
)

type files struct{ confinement }

func fileResource(within confinement) *serve.Resource {
	f := files{within}
	return &serve.Resource{
		Schema:   &schema.Type{Block: fileBlock},
		Validate: f.validate, Read: f.read, Plan: planFile, Apply: f.apply, Import: importFile,
	}
}

func (f files) validate(_ *serve.Call, config cty.Value) error {
	for _, name := range []string{"path", "content"} {
		if config.GetAttr(name).IsNull() {
			return cty.GetAttrPath(name).NewErrorf("must not be null")
		}
	}
	if mode := config.GetAttr("mode"); isSet(mode) && !validMode.MatchString(mode.AsString()) {
		return cty.GetAttrPath("mode").NewErrorf(`must be three octal digits that let the owner read, such as "0644"`)
	}
	if !config.GetAttr("path").IsKnown() {
		return nil
	}
	return f.at(config, func(place) error { return nil })
}

// at visits the file that an object names.
func (f files) at(object cty.Value, use func(place) error) error {
	if err := f.visit(object.GetAttr("path").AsString(), use); err != nil {
		return pathAttribute.NewError(err)
	}
	return nil
}

func (f files) read(_ *serve.Call, current serve.Object) (serve.Object, error) {
	var found cty.Value
	err := f.at(current.Value, func(file place) error {
		if file.info == nil {
			return nil
		}
		data, err := file.root.ReadFile(file.path)
		if err != nil {
			return err
		}
		actual := map[string]cty.Value{
			"content": cty.StringVal(strings.ToValidUTF8(string(data), "\uFFFD")),
			"sha256":  digest(data),
		}
		if has := file.info.Mode().Perm(); runtime.GOOS != "windows" && modeOf(current.Value, has) != has {
			actual["mode"] = cty.StringVal(fmt.Sprintf("%04o", has))
		}
		found = serve.With(current.Value, actual)
		return nil
	})
	return serve.Object{Value: found}, err
}

func planFile(c *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() {
		return change.Next, nil
	}
	id := cty.UnknownVal(cty.String)
	sum := cty.UnknownVal(cty.String)
	if path := next.GetAttr("path"); isSet(path) {
		id = fileID(path.AsString())
	}
	if content := next.GetAttr("content"); isSet(content) {
		sum = digest([]byte(content.AsString()))
	}
	if !change.Prior.IsNull() && !id.RawEquals(change.Prior.GetAttr("id")) {
		c.RequiresReplace = []string{"path"}
	}
	return serve.Object{Value: serve.With(next, map[string]cty.Value{"id": id, "sha256": sum})}, nil
}

func (f files) apply(_ *serve.Call, change serve.Change) (serve.Object, error) {
	next := change.Next.Value
	if next.IsNull() {
		return serve.Object{}, f.at(change.Prior, place.remove)
	}
	content := []byte(next.GetAttr("content").AsString())
	err := f.at(next, func(file place) error {
		if file.info == nil {
			return file.write(content, modeOf(next, defaultFileMode))
		}
		if change.Prior.IsNull() {
			if existing, err := file.root.ReadFile(file.path); err != nil || !bytes.Equal(existing, content) {
				return fmt.Errorf("%q exists and holds other text; remove it, or import it by the id %[1]q",
					filepath.ToSlash(file.path))
			}
		}
		return file.write(content, modeOf(next, file.info.Mode().Perm()))
	})
	if err != nil {
		return serve.Object{}, err
	}
	return serve.Object{Value: next}, nil
}

func importFile(_ *serve.Call, path string) (serve.Object, error) {
	known := map[string]cty.Value{"path": cty.StringVal(path), "id": fileID(path)}
	return serve.Object{Value: serve.With(fileBlock.EmptyValue(), known)}, nil
}

func fileID(path string) cty.Value { return cty.StringVal(filepath.ToSlash(filepath.Clean(path))) }

func digest(data []byte) cty.Value { return cty.StringVal(fmt.Sprintf("%x", sha256.Sum256(data))) }

// modeOf returns the permissions that an object asks for.
func modeOf(object cty.Value, unset fs.FileMode) fs.FileMode {
	if mode := object.GetAttr("mode"); !mode.IsNull() {
		if bits, err := strconv.ParseUint(mode.AsString(), 8, 9); err == nil {
			return fs.FileMode(bits)
		}
	}
	return unset
}

func (p place) remove() error {
	if p.info == nil {
		return nil
	}
	return p.root.Remove(p.path)
}

// write puts a new file in place of the old, so that no reader sees half of it and no hard link is written through.
func (p place) write(content []byte, mode fs.FileMode) error {
	if err := p.root.MkdirAll(filepath.Dir(p.path), 0o755); err != nil {
		return err
	}
	return atomicfile.WriteIn(p.root, p.path, content, mode)
}
