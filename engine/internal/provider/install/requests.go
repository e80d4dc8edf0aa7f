package install

import (
	"maps"
	"slices"

	"github.com/plangate/plangate/engine/internal/lang"
	"github.com/plangate/plangate/engine/internal/sys/realpath"
)

// Request is one provider that a specification imports.
type Request struct {
	Source string
	// Constraints are its $version fields, all of which must hold.
	Constraints []string
	// Path is its $path, made absolute.
	Path string
	// Pinned is its entry in OpenTofu's lock file, if it has one.
	Pinned *lang.ForeignPin
	// Retired is set for a provider that only the state still needs. Its pin never moves.
	Retired bool
}

// Requests returns the requests for what the specification at root requires.
func Requests(requirements []lang.Requirement, root string) []Request {
	var requests []Request
	for _, required := range requirements {
		request := Request{Source: required.Source, Constraints: required.Versions, Pinned: required.Pinned}
		if required.Path != "" {
			request.Path = resolvePath(realpath.Of(root), required.Path)
		}
		requests = append(requests, request)
	}
	return requests
}

// Adding returns the requests with one more for each source that they lack.
func Adding(requests []Request, sources []string) []Request {
	for _, source := range sources {
		if !slices.ContainsFunc(requests, func(r Request) bool { return r.Source == source }) {
			requests = append(requests, Request{Source: source})
		}
	}
	return requests
}

// Retired returns the requests for the providers that have records but are not among those imported.
// A new checkout needs them to delete those records.
func Retired(recorded map[string]bool, imported []Request) []Request {
	var retired []Request
	for _, source := range slices.Sorted(maps.Keys(recorded)) {
		if !slices.ContainsFunc(imported, func(r Request) bool { return r.Source == source }) {
			retired = append(retired, Request{Source: source, Retired: true})
		}
	}
	return retired
}

// CheckSource refuses text that is not a provider's source.
func CheckSource(source string) error {
	_, err := parseSource(source)
	return err
}
