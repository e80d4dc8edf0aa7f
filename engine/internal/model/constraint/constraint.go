package constraint

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/apparentlymart/go-versions/versions"
	"github.com/apparentlymart/go-versions/versions/constraints"
	"github.com/hashicorp/go-version"
)

var (
	// looseStart matches what earlier releases allowed before a version, and OpenTofu does not: spaces, and a v.
	looseStart = regexp.MustCompile(`^\s*([<>=!~]*)\s*v?`)
	// hugeNumber would make the library panic.
	hugeNumber = regexp.MustCompile(`^[^-+]*\d{19}`)
)

// Set is a list of constraints that must all hold. The zero Set allows every release that is no pre-release.
type Set struct {
	texts []string
	spec  constraints.IntersectionSpec
}

// With returns the set with one more text, which holds constraints between commas.
func (s Set) With(text string) (Set, error) {
	spec := slices.Clone(s.spec)
	for part := range strings.SplitSeq(text, ",") {
		if hugeNumber.MatchString(part) {
			return Set{}, errors.New("a number is too large")
		}
		part = strings.TrimSpace(looseStart.ReplaceAllString(part, "$1"))
		if strings.TrimLeft(part, "<>=!~") == "" {
			return Set{}, errors.New("a version is missing")
		}
		selection, err := constraints.ParseRubyStyle(part)
		if err != nil {
			return Set{}, err
		}
		spec = append(spec, selection)
	}
	return Set{texts: append(slices.Clone(s.texts), text), spec: spec}, nil
}

// String gives the constraints as they were written.
func (s Set) String() string { return strings.Join(s.texts, ", ") }

// Allows reports whether a release may be chosen. "~> 3" allows 3.9.0 and not 4.0.0.
// A pre-release must be named exactly: "4.0.0-beta1" allows it, and ">= 3" or "!= 3.3.0" does not.
func (s Set) Allows(release *version.Version) bool {
	return versions.MeetingConstraints(s.spec).Has(convert(release))
}

// AllowsPin reports whether a release that is pinned may stay. That is Allows, but a pre-release also stays under
// no constraint, and within a range that names a pre-release, as ">= 4.0.0-beta1" does. Earlier releases chose those.
func (s Set) AllowsPin(release *version.Version) bool {
	namesPrerelease := slices.ContainsFunc(s.spec, func(selection constraints.SelectionSpec) bool {
		return selection.Boundary.Prerelease != ""
	})
	if len(s.spec) == 0 {
		return true
	}
	if namesPrerelease {
		return versions.MeetingConstraintsExact(s.spec).Has(convert(release))
	}
	return s.Allows(release)
}

func convert(release *version.Version) versions.Version {
	numbers := release.Segments64()
	return versions.Version{
		Major: uint64(numbers[0]), Minor: uint64(numbers[1]), Patch: uint64(numbers[2]),
		Prerelease: versions.VersionExtra(release.Prerelease()),
		Metadata:   versions.VersionExtra(release.Metadata()),
	}
}
