package planner

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/model/addr"
	"github.com/plangate/plangate/engine/internal/model/plan"
	"github.com/plangate/plangate/engine/internal/model/report"
	"github.com/plangate/plangate/engine/internal/work/eval"
	"github.com/plangate/plangate/engine/internal/work/eval/naming"
)

// A plan keeps the values that it read, but a provider that is given a path opens the file only during the apply.
// So a plan pins the files that its changes rely on, and admission refuses it once one of them has changed.

// fileSource describes a data source that makes or hashes a local file.
type fileSource struct {
	path, sha256 string
	// made is set where the data source writes the file, so that any other plan may write it anew.
	made bool
}

var fileSources = map[string]fileSource{
	"archive_file":         {path: "output_path", sha256: "output_sha256", made: true},
	"local_file":           {path: "filename", sha256: "content_sha256"},
	"local_sensitive_file": {path: "filename", sha256: "content_sha256"},
}

// inputAttributes gives, for types that copy or upload a local file, the attribute that holds its path.
var inputAttributes = map[string]string{
	"local_file":                   "source",
	"local_sensitive_file":         "source",
	"archive_file":                 "source_file",
	"aws_lambda_function":          "filename",
	"aws_lambda_layer_version":     "filename",
	"aws_s3_object":                "source",
	"aws_s3_bucket_object":         "source",
	"aws_synthetics_canary":        "zip_file",
	"google_storage_bucket_object": "source",
	"azurerm_storage_blob":         "source",
}

// pinner finds the local files that a plan's changes rely on.
type pinner struct {
	*pass
	namer naming.Namer
	// written holds the files that the plan's own changes write, whose content is not known before.
	written map[naming.Name]bool
	hashes  map[naming.Name]string
	// upstream holds, for each node, the data sources of files that it reads through nodes that are not resources.
	upstream map[addr.Addr][]addr.Addr
}

func (w *pass) pinFiles(ctx context.Context, changes []*plan.Change) error {
	p := &pinner{
		pass: w, namer: naming.New(w.Root),
		written: map[naming.Name]bool{}, hashes: map[naming.Name]string{}, upstream: map[addr.Addr][]addr.Addr{},
	}
	writes := func(c *plan.Change) bool { return c.Action == report.Create || c.Overwrites() }
	for _, c := range changes {
		makesFile := c.Action == report.Read && fileSources[c.Type].made
		if attribute := naming.FileAttribute(c.Type); attribute != "" && (writes(c) || makesFile) {
			if path := naming.TextsOf(c.After)[attribute]; path != "" {
				p.written[p.namer.File(path)] = true
			}
		}
	}
	for _, c := range changes {
		if writes(c) {
			if err := p.pin(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pinner) pin(ctx context.Context, c *plan.Change) error {
	sources := p.sourcesRead(c.Addr)
	input := inputAttributes[c.Type]
	if len(sources) == 0 && input == "" {
		return nil
	}
	planned := naming.TextsOf(c.After)
	pinned := map[naming.Name]bool{}
	for _, a := range sources {
		value, err := p.run.Value(ctx, a, eval.Stored)
		if err != nil {
			return err
		}
		source := fileSources[p.run.Node(a).Type]
		read := naming.TextsOf(value)
		file, ok := p.fileAt(a, value, source.path, read[source.sha256])
		if !ok {
			continue
		}
		key := p.namer.File(file.Path)
		// The text that a data source read is kept in the plan, so its file matters only if the path is passed on.
		file.Opened = slices.Contains(slices.Collect(maps.Values(planned)), file.Path) ||
			(planned[input] != "" && p.namer.File(planned[input]) == key)
		file.Made = source.made
		if file.Opened || file.Made {
			c.Files = append(c.Files, file)
			pinned[key] = true
		}
	}
	if file, ok := p.fileAt(c.Addr, c.After, input, ""); ok && !pinned[p.namer.File(file.Path)] {
		file.Opened = true
		c.Files = append(c.Files, file)
	}
	return nil
}

// fileAt describes the file that an attribute of a node names. Without a hash, it takes that of the file as it is now.
func (p *pinner) fileAt(a addr.Addr, object cty.Value, attribute, sha256 string) (plan.LocalFile, bool) {
	path := naming.TextsOf(object)[attribute]
	if path == "" {
		return plan.LocalFile{}, false
	}
	key := p.namer.File(path)
	if p.written[key] {
		return plan.LocalFile{}, false
	}
	if sha256 == "" {
		if _, hashed := p.hashes[key]; !hashed {
			p.hashes[key] = eval.HashFile(p.Root, path)
		}
		sha256 = p.hashes[key]
	}
	label := fmt.Sprintf("the file %q", path)
	if object.GetAttr(attribute).IsMarked() {
		label = fmt.Sprintf("the file that %s names", a.Field(attribute))
	}
	return plan.LocalFile{Path: path, Label: label, SHA256: sha256}, sha256 != ""
}

// sourcesRead lists the data sources of files that were read while planning, and that the node at a draws on.
func (p *pinner) sourcesRead(a addr.Addr) []addr.Addr {
	found, ok := p.upstream[a]
	if ok {
		return found
	}
	for _, dep := range p.run.Node(a).Deps {
		node := p.run.Node(dep)
		if node.Kind == lang.Resource {
			continue
		}
		if _, isSource := fileSources[node.Type]; isSource && node.Kind == lang.Data && p.changes[dep] == nil {
			found = append(found, dep)
		}
		found = append(found, p.sourcesRead(dep)...)
	}
	found = addr.Sorted(found)
	p.upstream[a] = found
	return found
}
