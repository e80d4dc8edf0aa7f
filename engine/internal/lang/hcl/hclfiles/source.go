package hclfiles

import (
	"errors"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// SourceKind says how a module is obtained.
type SourceKind int

// The kinds of sources, besides a local path.
const (
	Registry  SourceKind = iota // [HOST/]NAMESPACE/NAME/SYSTEM
	Git                         // git::URL, github.com/OWNER/NAME, git@HOST:PATH
	Web                         // an archive over HTTP, or a page that names another source
	Directory                   // an absolute path
	Other                       // hg::, s3::, gcs:: or oci://, which only OpenTofu downloads
)

// DefaultRegistry is the host of a registry source that names none.
const DefaultRegistry = "registry.opentofu.org"

// Source is the source argument of a module block that is not local, taken apart.
type Source struct {
	Kind SourceKind
	// Address is HOST/NAMESPACE/NAME/SYSTEM in a registry, and otherwise a URL or a path. It may hold a token.
	Address string
	// Subdir is the module's place in what is downloaded: the part after "//".
	Subdir string
}

var (
	registrySource = regexp.MustCompile(`^(?:([^/@]+\.[^/@]+)/)?([\w-]+/[\w-]+/[A-Za-z0-9]+)$`)
	forcedGetter   = regexp.MustCompile(`^([A-Za-z0-9]+)::(.+)$`)
	hostedGit      = regexp.MustCompile(`^(github\.com|bitbucket\.org)/([^/?]+/[^/?]+?)(?:\.git)?(/[^?]*)?(\?.*)?$`)
	scpStyle       = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?([^?]+)(\?.*)?$`)
	cloudBucket    = regexp.MustCompile(`^[^/]*\.(amazonaws|googleapis)\.com/`)
)

// ParseSource reads a source that is not local. Its errors do not repeat the source.
func ParseSource(written string) (Source, error) {
	getter := ""
	if parts := forcedGetter.FindStringSubmatch(written); parts != nil {
		getter, written = parts[1], parts[2]
	}
	s := splitSubdir(written)
	hosted := hostedGit.FindStringSubmatch(s.Address)
	scp := scpStyle.FindStringSubmatch(s.Address)
	registry := registrySource.FindStringSubmatch(s.Address)
	switch {
	case hosted != nil:
		s.Kind = Git
		s.Address = "https://" + hosted[1] + "/" + hosted[2] + ".git" + hosted[4]
		s.Subdir = path.Join(".", hosted[3], s.Subdir)
	case scp != nil:
		s.Kind = Git
		s.Address = "ssh://" + scp[1] + "/" + scp[2] + scp[3]
	case getter == "git":
		s.Kind = Git
		if path.IsAbs(s.Address) {
			s.Address = "file://" + s.Address
		}
	case getter == "" && registry != nil:
		s.Address = registryHost(registry[1]) + "/" + registry[2]
	case !slices.Contains([]string{"", "http", "https", "file"}, getter), cloudBucket.MatchString(s.Address),
		strings.HasPrefix(s.Address, "oci://"):
		s.Kind = Other
		s.Address = strings.TrimPrefix(s.Address, "https://")
	case strings.HasPrefix(s.Address, "http://"), strings.HasPrefix(s.Address, "https://"):
		s.Kind = Web
	case strings.HasPrefix(s.Address, "file://"), filepath.IsAbs(s.Address):
		s.Kind = Directory
		s.Address = strings.TrimPrefix(s.Address, "file://")
	default:
		return Source{}, errors.New(
			"its source is no registry address, git repository or URL; a local path begins with ./")
	}
	if !filepath.IsLocal(s.Subdir) {
		return Source{}, errors.New("the directory after // in its source leads out of the package")
	}
	return s, nil
}

func registryHost(written string) string {
	if written == "" {
		return DefaultRegistry
	}
	return strings.ToLower(written)
}

// splitSubdir takes "https://h/a.zip//sub?x=1" apart into "https://h/a.zip?x=1" and "sub".
func splitSubdir(written string) Source {
	address, query, hasQuery := strings.Cut(written, "?")
	scheme := ""
	if at := strings.Index(address, "://"); at >= 0 {
		scheme, address = address[:at+3], address[at+3:]
	}
	address, subdir, _ := strings.Cut(address, "//")
	if hasQuery {
		address += "?" + query
	}
	return Source{Address: scheme + address, Subdir: path.Join(".", subdir)}
}

// String spells the source as OpenTofu's list of installed modules does.
func (s Source) String() string {
	address, query, hasQuery := strings.Cut(s.Address, "?")
	if s.Subdir != "." {
		address += "//" + s.Subdir
	}
	if hasQuery {
		address += "?" + query
	}
	return map[SourceKind]string{Git: "git::", Directory: "file://"}[s.Kind] + address
}

// Shown spells the source for a message: without a password or a query, which may be tokens.
func (s Source) Shown() string {
	address, _, _ := strings.Cut(s.Address, "?")
	if !strings.Contains(address, "://") {
		return strings.TrimPrefix(address, DefaultRegistry+"/")
	}
	link, err := url.Parse(address)
	if err != nil {
		return "a malformed URL"
	}
	link.User = nil
	return link.String()
}

// sameAs takes Terraform's default registry for OpenTofu's, and ignores the order of a query.
func (s Source) sameAs(other Source) bool {
	canonical := func(s Source) Source {
		if rest, ok := strings.CutPrefix(s.Address, "registry.terraform.io/"); ok {
			s.Address = DefaultRegistry + "/" + rest
		}
		address, query, _ := strings.Cut(s.Address, "?")
		if values, err := url.ParseQuery(query); err == nil {
			s.Address = address + "?" + values.Encode()
		}
		return s
	}
	return canonical(s) == canonical(other)
}
