package expand

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"regexp"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/plangate/plangate/engine/internal/lang/hcl/config"
	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/lang/hcl/term"
	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/model/snapshot"
)

// source is the worker's copy of a snapshot, and the modules that have been read from it.
// It is also the files that functions read.
type source struct {
	files       map[string]snapshot.File
	snapshot    *snapshot.Snapshot
	view        *hclfiles.View
	directories map[string]*directory
	// onlyFiles is that of the last request.
	onlyFiles []string

	// misses counts the requests that have wanted files. What read any file before the last of those is in doubt.
	misses int
	// watching, if set, describes what has been asked since watch began.
	watching *term.FilesRead
}

// directory is one module's files. It keeps its identity when they change.
type directory struct {
	path   string
	module *config.Module
	parsed map[string]parsedFile
}

type parsedFile struct {
	hash string
	*config.File
}

// update returns the declarations that have come, gone or changed.
func (s *source) update(request *LoadRequest, work *Work) (changed []topic) {
	if s.files == nil {
		s.files = map[string]snapshot.File{}
		s.directories = map[string]*directory{}
	} else if len(request.Changed)+len(request.Removed) == 0 && slices.Equal(s.onlyFiles, request.OnlyFiles) {
		return nil
	}
	touched := map[string]bool{}
	if !slices.Equal(s.onlyFiles, request.OnlyFiles) {
		s.onlyFiles = request.OnlyFiles
		touched["."] = true
	}
	for _, file := range request.Changed {
		s.files[file.Path] = file
		touched[path.Dir(file.Path)] = true
	}
	for _, name := range request.Removed {
		delete(s.files, name)
		touched[path.Dir(name)] = true
	}
	s.snapshot = snapshot.New(".", slices.Collect(maps.Values(s.files)))
	s.view = hclfiles.NewView(s.snapshot)
	for name := range touched {
		if dir := s.directories[name]; dir != nil {
			earlier := dir.module
			s.read(dir, work)
			for _, key := range dir.module.Since(earlier) {
				changed = append(changed, topic{dir, key})
			}
		}
	}
	return changed
}

func (s *source) directory(name string, work *Work) *directory {
	if s.directories[name] == nil {
		s.directories[name] = &directory{path: name}
		s.read(s.directories[name], work)
	}
	return s.directories[name]
}

func (s *source) read(dir *directory, work *Work) {
	sources := hclfiles.ModuleFiles(s.snapshot, dir.path)
	if dir.path == "." && len(s.onlyFiles) > 0 {
		sources = filesOfPart(sources, s.onlyFiles)
	}
	files := dir.parse(sources, work)
	parsed := map[string]parsedFile{}
	// module is nil once it is clear that it must be assembled again.
	module := dir.module
	for i, file := range files {
		parsed[file.Name] = parsedFile{sources[i].Hash, file}
		switch earlier := dir.parsed[file.Name].File; {
		case earlier == file:
			continue
		case earlier == nil || module == nil:
			module = nil
		default:
			module = module.Edited(earlier, file)
		}
		work.Bytes += file.Parsed
	}
	if module == nil || len(parsed) != len(dir.parsed) {
		module = config.Assemble(files)
		work.Steps += len(module.Named)
	}
	dir.parsed = parsed
	dir.module = module
}

// parse returns the syntax of the directory's files, and parses those that have changed side by side.
func (dir *directory) parse(sources []snapshot.File, work *Work) []*config.File {
	files := make([]*config.File, len(sources))
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for i, source := range sources {
		earlier := dir.parsed[source.Path]
		if earlier.hash == source.Hash {
			files[i] = earlier.File
			continue
		}
		work.Files++
		parsing.Go(func() error {
			return fault.Contain(func() error {
				files[i] = config.ParseFile(source.Path, source.Data, earlier.File)
				return nil
			})
		})
	}
	if err := parsing.Wait(); err != nil {
		panic(err) // Only here can the worker report it.
	}
	return files
}

// filesVersion changes whenever a question about a file may have another answer.
type filesVersion struct {
	digest string
	misses int
}

func (s *source) version() filesVersion { return filesVersion{s.view.Digest(), s.misses} }

func (s *source) takeWanted() []snapshot.Lookup {
	wanted := s.view.Wanted()
	if len(wanted) > 0 {
		s.misses++
	}
	return wanted
}

func (s *source) watch(evaluate func()) term.FilesRead {
	read := term.FilesRead{DigestOfAll: s.view.Digest()}
	s.watching = &read
	evaluate()
	s.watching = nil
	return read
}

var (
	fileCall   = regexp.MustCompile(`\b(file|template)\w*\s*\(`)
	impureCall = regexp.MustCompile(`\b(timestamp|plantimestamp|uuid|bcrypt)\s*\(`)
)

// ReadFile implements functions.Files.
func (s *source) ReadFile(name string) ([]byte, error) {
	data, err := s.view.ReadFile(name)
	if read := s.watching; read != nil {
		read.Digest += fmt.Sprintf("%x", sha256.Sum256(data))
		read.ReadsFiles = read.ReadsFiles || fileCall.Match(data)
		read.Impure = read.Impure || impureCall.Match(data)
	}
	return data, err
}

// Checksum implements functions.Files.
func (s *source) Checksum(name, algorithm string) ([]byte, error) {
	return s.view.Checksum(name, algorithm)
}

// Exists implements functions.Files.
func (s *source) Exists(name string) (bool, error) { return s.view.Exists(name) }

// Glob implements functions.Files.
func (s *source) Glob(dir, pattern string) ([]string, error) { return s.view.Glob(dir, pattern) }
