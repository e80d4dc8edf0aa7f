package install

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

// mirror is a directory of packages in either of the layouts that OpenTofu reads:
//
//	HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/
//	HOST/NAMESPACE/TYPE/terraform-provider-TYPE_VERSION_OS_ARCH.zip
type mirror string

// releases maps each version to its directory or archive.
func (m mirror) releases(a address, forPlatform string) map[string]string {
	hosts := []string{a.host}
	if a.host == defaultHost || a.host == otherDefaultHost {
		hosts = []string{otherDefaultHost, defaultHost, a.host} // The last one wins.
	}
	found := map[string]string{}
	for _, host := range hosts {
		dir := filepath.Join(string(m), host, a.namespace, a.name)
		entries, _ := os.ReadDir(dir) // A mirror need not have every host.
		for _, entry := range entries {
			release := entry.Name()
			path := filepath.Join(dir, entry.Name(), forPlatform)
			if rest, ok := strings.CutSuffix(release, "_"+forPlatform+".zip"); ok {
				release = strings.TrimPrefix(rest, "terraform-provider-"+a.name+"_")
				path = filepath.Dir(path)
			}
			if _, err := os.Stat(path); err == nil {
				found[release] = path
			}
		}
	}
	return found
}

func (m mirror) versions(_ context.Context, a address) ([]*version.Version, error) {
	var versions []*version.Version
	for release := range m.releases(a, platform) {
		if parsed, err := version.NewVersion(release); err == nil {
			versions = append(versions, parsed)
		}
	}
	if len(versions) == 0 {
		return nil, m.lacks(a, "VERSION", platform, "provider "+a.String())
	}
	return versions, nil
}

func (m mirror) lacks(a address, release, forPlatform, what string) error {
	if _, err := os.Stat(string(m)); err != nil {
		return fault.New(fault.ProviderError, "Set PLANGATE_PLUGIN_DIR to a provider mirror, or unset it.",
			"the mirror cannot be read: %w", err)
	}
	next := fmt.Sprintf("Check its source, or unpack the provider into %s.",
		filepath.Join(string(m), a.host, a.namespace, a.name, release, forPlatform))
	return fault.New(fault.ProviderError, next, "the mirror %s does not have %s for %s", m, what, forPlatform)
}

func (m mirror) fetch(_ context.Context, a address, release, forPlatform, dir string) ([]string, error) {
	path, ok := m.releases(a, forPlatform)[release]
	switch {
	case !ok:
		return nil, m.lacks(a, release, forPlatform, "that version")
	case strings.HasSuffix(path, ".zip"):
		hash, err := unzip(dir, path)
		return []string{hash}, err
	}
	found, err := readPackage(path, a)
	if err != nil {
		return nil, fault.New(fault.ProviderError, "Mend the mirror.", "%w", err)
	}
	// A copy, not a link: the store must not change when the mirror does.
	for name, info := range found.files {
		open := func() (io.ReadCloser, error) { return found.open(name) }
		if err := copyFile(filepath.Join(dir, name), info.Mode(), open); err != nil {
			return nil, storeError(err)
		}
	}
	return nil, nil
}
