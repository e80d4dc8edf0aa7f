package install

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/model/fault"
	"github.com/plangate/plangate/engine/internal/sys/web"
)

// registry speaks the provider registry protocol to the host that one source names.
type registry struct {
	web  *web.Client
	warn func(string)
	// listed is set once the provider's versions were asked for, and with them its warnings.
	listed bool
}

func newRegistry(in *Installer, host string) *registry {
	return &registry{web: web.New(in.Transport, host, in.Progress), warn: in.Warn}
}

// endpoint returns the URL of a path beneath a provider's.
func (r *registry) endpoint(ctx context.Context, a address, path ...string) (*url.URL, error) {
	var services struct {
		Providers string `json:"providers.v1"`
	}
	discovery := &url.URL{Scheme: "https", Host: a.host, Path: "/.well-known/terraform.json"}
	at, err := r.web.GetJSON(ctx, discovery, &services)
	if errors.Is(err, web.ErrNotFound) || err == nil && services.Providers == "" {
		return nil, fault.New(fault.ProviderError, "Check the host in the provider's source.",
			"%s is not a provider registry", a.host)
	}
	if err != nil {
		return nil, unreachable(err)
	}
	base, err := at.Parse(services.Providers)
	if err != nil {
		return nil, unreachable(fmt.Errorf("%s names its provider service with a malformed URL", a.host))
	}
	return base.JoinPath(a.namespace, a.name).JoinPath(path...), nil
}

func unreachable(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if refusal, ok := errors.AsType[web.UnauthorizedError](err); ok {
		return fault.New(fault.ProviderError, refusal.Advice, "%w", err)
	}
	return fault.New(fault.ProviderError, "Try again, or set PLANGATE_PLUGIN_DIR to a local mirror.", "%w", err)
}

type listedRelease struct {
	Version   string           `json:"version"`
	Protocols []string         `json:"protocols"`
	Platforms []listedPlatform `json:"platforms"`
}

type listedPlatform struct {
	OS   string `json:"os"`
	Arch string `json:"arch"`
}

// runsHere gives the benefit of the doubt to a registry that leaves out a list.
func (l listedRelease) runsHere() bool {
	spoken := func(protocol string) bool {
		major, _, _ := strings.Cut(protocol, ".")
		return major == "5" || major == "6"
	}
	return (len(l.Protocols) == 0 || slices.ContainsFunc(l.Protocols, spoken)) &&
		(len(l.Platforms) == 0 || slices.Contains(l.Platforms, listedPlatform{runtime.GOOS, runtime.GOARCH}))
}

func (r *registry) versions(ctx context.Context, a address) ([]*version.Version, error) {
	at, err := r.endpoint(ctx, a, "versions")
	if err != nil {
		return nil, err
	}
	var listing struct {
		Versions []listedRelease `json:"versions"`
		Warnings []string        `json:"warnings"`
	}
	r.listed = true
	if _, err := r.web.GetJSON(ctx, at, &listing); errors.Is(err, web.ErrNotFound) {
		return nil, fault.New(fault.ProviderError, "Check the namespace and type in the provider's source.",
			"%s has no provider %s/%s", a.host, a.namespace, a.name)
	} else if err != nil {
		return nil, unreachable(err)
	}
	for _, warning := range listing.Warnings {
		r.warn(fmt.Sprintf("the registry says of provider %s: %s", a, warning))
	}
	var versions []*version.Version
	for _, release := range listing.Versions {
		if parsed, err := version.NewVersion(release.Version); err == nil && release.runsHere() {
			versions = append(versions, parsed)
		}
	}
	if len(versions) == 0 {
		return nil, fault.New(fault.ProviderError, "Build the provider yourself, and put it into a mirror.",
			"provider %s has no release for %s that speaks protocol 5 or 6", a, platform)
	}
	return versions, nil
}

// offer is what a registry says about one platform's archive.
type offer struct {
	Filename     string `json:"filename"`
	DownloadURL  string `json:"download_url"`
	Sum          string `json:"shasum"`
	SumsURL      string `json:"shasums_url"`
	SignatureURL string `json:"shasums_signature_url"`
	SigningKeys  struct {
		Keys []struct {
			Armor string `json:"ascii_armor"`
		} `json:"gpg_public_keys"`
	} `json:"signing_keys"`

	// at is where the offer was found, and so the base of its URLs.
	at *url.URL
}

func (r *registry) fetch(ctx context.Context, a address, release, forPlatform, dir string) ([]string, error) {
	system, arch, _ := strings.Cut(forPlatform, "_")
	at, err := r.endpoint(ctx, a, release, "download", system, arch)
	if err != nil {
		return nil, err
	}
	var o offer
	o.at, err = r.web.GetJSON(ctx, at, &o)
	if errors.Is(err, web.ErrNotFound) {
		return nil, fault.New(fault.ProviderError, "Run plangate init -upgrade to choose another version.",
			"%s does not have it for %s", a.host, forPlatform)
	} else if err != nil {
		return nil, unreachable(err)
	}
	if !r.listed {
		_, _ = r.versions(ctx, a) // This is for its warnings. A pinned release does not need to be listed.
	}
	vouched, err := r.verifiedSums(ctx, a, &o)
	if err != nil {
		return nil, err
	}
	from, err := o.link(o.DownloadURL)
	if err != nil {
		return nil, err
	}
	archive := dir + ".zip"
	sum, err := r.web.Download(ctx, from, archive, a.String()+" "+release)
	if err != nil {
		return nil, unreachable(err)
	}
	if !strings.EqualFold(sum, o.Sum) {
		return nil, untrusted("the download has the checksum %s, which is not the published one", sum)
	}
	hash, err := unzip(dir, archive)
	return append([]string{hash}, vouched...), err
}

func (o *offer) link(reference string) (*url.URL, error) {
	link, err := o.at.Parse(reference)
	if err != nil || reference == "" {
		return nil, untrusted("the registry gave a missing or malformed link to its archive, checksums or signature")
	}
	return link, nil
}
