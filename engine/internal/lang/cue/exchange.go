package cue

import (
	"bytes"
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/lang/cue/outline"
	"github.com/plangate/plangate/engine/internal/lang/cue/slicing"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
	"github.com/plangate/plangate/engine/internal/sys/worker"
)

// sent is the version of the specification that the worker has.
type sent struct {
	version   uint64
	source    *snapshot.Snapshot // nil if the worker's files are not known
	providers string
	// types holds those that the worker has been told of.
	types map[outline.Identity]bool
}

// exchange makes a call in the caller's turn. Through source, which is a part of the request, it tells the worker
// what has changed, and then everything if the worker has lost track, as a new one has.
func exchange[Out, In any](
	ctx context.Context, e *Evaluator, in lang.Input, method string, request *In, source *outline.Source,
) (answer *Out, err error) {
	for {
		*source, err = e.sent.advance(in)
		if err != nil {
			return nil, err
		}
		answer, err = worker.Ask[Out](ctx, e.process, method, request)
		if err == nil {
			e.sent.source = in.Source
		}
		if source.Base == 0 || !fault.Is(err, fault.NotFound) {
			return answer, err
		}
		e.sent.source = nil
	}
}

// advance returns what moves the worker to an input. If it has files to take in, they count as not known
// until it has answered.
func (s *sent) advance(in lang.Input) (source outline.Source, err error) {
	source = outline.Source{Base: s.version, Dir: in.Source.Dir, Tags: in.Tags, System: in.System}
	for _, p := range in.Providers {
		source.Providers = append(source.Providers, p.Source)
	}
	if providers := providersKey(in.Providers); s.source == nil || providers != s.providers {
		*s = sent{version: s.version, providers: providers, types: map[outline.Identity]bool{}}
		source.Base = 0
		source.Changed = in.Source.Files
	} else if s.source != in.Source {
		source.Changed, source.Removed = in.Source.Since(s.source)
	}
	if source.Base == 0 || len(source.Changed)+len(source.Removed) > 0 {
		s.version++
		s.source = nil
		source.Types, err = s.newTypes(in, source.Changed)
	}
	source.Version = s.version
	return source, err
}

// selectedType matches what follows a family when one type is selected by its name.
var selectedType = regexp.MustCompile(`^(?:\.\s*([\pL_$][\pL\pN_$]*)|\."([\w-]+)"|\["([\w-]+)"\])`)

// namedTypes returns the names that files select from a family such as #Resource. It has "" if they may select any.
func namedTypes(files []snapshot.File, family string) map[string]bool {
	const longestName = 300
	names := map[string]bool{}
	for _, f := range files {
		for rest := f.Data; (Language{}).IsSource(f.Path); {
			at := bytes.Index(rest, []byte("."+family))
			if at < 0 {
				break
			}
			rest = rest[at+1+len(family):]
			match := selectedType.FindSubmatch(rest[:min(len(rest), longestName)])
			if match == nil {
				names[""] = true
			} else {
				names[string(bytes.Join(match[1:], nil))] = true
			}
		}
	}
	return names
}

// newTypes describes the types that some files name, and that the worker has not been told of.
// A large provider has thousands, and a root uses a few.
func (s *sent) newTypes(in lang.Input, changed []snapshot.File) (map[outline.Identity]outline.Attributes, error) {
	c, err := newCatalog(in.Providers)
	if err != nil {
		return nil, err
	}
	types := map[outline.Identity]outline.Attributes{}
	describe := func(id outline.Identity) {
		if s.types[id] || c.block(id) == nil {
			return
		}
		s.types[id] = true
		types[id] = outline.Attributes{}
		for name, t := range c.block(id).ImpliedType().AttributeTypes() {
			types[id][name] = outline.Attribute{IsCollection: lang.IsKeyed(t) || lang.IsSequence(t)}
		}
	}
	for family, kind := range slicing.Families {
		named := namedTypes(changed, family)
		for source := range c.schemas {
			describe(outline.Identity{Kind: lang.Provider, Source: source})
			names := slices.Collect(maps.Keys(named))
			if named[""] {
				names = c.typeNames(kind, source)
			}
			for _, name := range names {
				describe(outline.Identity{Kind: kind, Source: source, Type: name})
			}
		}
	}
	return types, nil
}
