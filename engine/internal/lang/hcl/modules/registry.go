package modules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/model/constraint"
	"github.com/plangate/plangate/engine/internal/sys/web"
)

// locationHeader is where a registry or a page says where a module really is.
const locationHeader = "X-Terraform-Get"

// locate asks a registry for the newest release that is allowed, and where its package is.
func (s *Store) locate(
	ctx context.Context, module hclfiles.Source, versions string,
) (source hclfiles.Source, release string, err error) {
	host, name, _ := strings.Cut(module.Address, "/")
	client := web.New(s.Transport, host, s.Progress)
	base, err := discover(ctx, client, host)
	if err != nil {
		return source, "", err
	}
	release, err = choose(ctx, client, base.JoinPath(name, "versions"), versions)
	if errors.Is(err, web.ErrNotFound) {
		err = fmt.Errorf("%s has no module %s", host, name)
	}
	if err != nil {
		return source, "", err
	}
	page, err := client.Get(ctx, base.JoinPath(name, release, "download"))
	if err != nil {
		return source, "", err
	}
	answer := struct {
		Location string `json:"location"`
	}{page.Header.Get(locationHeader)}
	_ = json.Unmarshal(page.Body, &answer) // Terraform's registry answers with the header alone.
	source, err = redirected(module, page.URL, answer.Location)
	return source, release, err
}

func discover(ctx context.Context, client *web.Client, host string) (*url.URL, error) {
	var services struct {
		Modules string `json:"modules.v1"`
	}
	discovery := &url.URL{Scheme: "https", Host: host, Path: "/.well-known/terraform.json"}
	at, err := client.GetJSON(ctx, discovery, &services)
	if errors.Is(err, web.ErrNotFound) || (err == nil && services.Modules == "") {
		return nil, fmt.Errorf("%s is not a module registry", host)
	}
	if err != nil {
		return nil, err
	}
	return at.Parse(services.Modules)
}

func choose(ctx context.Context, client *web.Client, from *url.URL, versions string) (string, error) {
	var allowed constraint.Set
	if versions != "" {
		var err error
		allowed, err = allowed.With(versions)
		if err != nil {
			return "", fmt.Errorf("%q is not a version constraint", versions)
		}
	}
	var listing struct {
		Modules []struct {
			Versions []struct {
				Version string `json:"version"`
			} `json:"versions"`
		} `json:"modules"`
	}
	if _, err := client.GetJSON(ctx, from, &listing); err != nil {
		return "", err
	}
	var releases []*version.Version
	for _, module := range listing.Modules[:min(len(listing.Modules), 1)] {
		for _, listed := range module.Versions {
			if release, err := version.NewVersion(listed.Version); err == nil {
				releases = append(releases, release)
			}
		}
	}
	slices.SortFunc(releases, func(a, b *version.Version) int { return b.Compare(a) })
	if at := slices.IndexFunc(releases, allowed.Allows); at >= 0 {
		return releases[at].Original(), nil
	}
	newest := releases[:min(len(releases), 5)]
	return "", fmt.Errorf("no release meets the constraint %q; the newest are %v", versions, newest)
}

// redirected returns the source that a server named in place of the one that it was asked for.
func redirected(asked hclfiles.Source, server *url.URL, location string) (hclfiles.Source, error) {
	if location == "" {
		return asked, fmt.Errorf("%s does not say where the module is; "+
			"if the URL is that of an archive, add ?archive=zip or ?archive=tar.gz", server.Host)
	}
	if strings.HasPrefix(location, "/") || hclfiles.IsLocal(location) {
		resolved, err := server.Parse(location)
		if err != nil {
			return asked, fmt.Errorf("%s names the module by a malformed URL", server.Host)
		}
		location = resolved.String()
	}
	source, err := hclfiles.ParseSource(location)
	if err != nil || source.Kind == hclfiles.Registry || source.Kind == hclfiles.Directory {
		return asked, fmt.Errorf("%s names the module by something that is no repository or URL", server.Host)
	}
	source.Subdir = path.Join(source.Subdir, asked.Subdir)
	return source, nil
}
