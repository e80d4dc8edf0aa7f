package state

import (
	"slices"
	"time"
)

// Site says where a running process serves the review pages, so that every other can link to them.
type Site struct {
	// URL is an origin, such as https://plangate.example.com.
	URL string `json:"url"`
	// Local is set for pages that only the user of one machine can open.
	Local bool `json:"local,omitempty"`
	// Until is when the entry lapses unless it is renewed, so a killed server is not linked to for good.
	Until time.Time `json:"until"`
}

// Sites returns the sites that have not lapsed, oldest first.
func (tx *Tx) Sites() ([]Site, error) {
	sites, _, err := load[[]Site](tx, sitesKey)
	return slices.DeleteFunc(sites, func(site Site) bool { return !tx.Now().Before(site.Until) }), err
}

// PutSite adds a site, or replaces the one with its URL.
func (tx *Tx) PutSite(site Site) error {
	sites, err := tx.Sites()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(sites, func(other Site) bool { return other.URL == site.URL }); i >= 0 {
		sites[i] = site
	} else {
		sites = append(sites, site)
	}
	return tx.put(sitesKey, sites)
}

// SiteURL returns where people should review plans, or "" if nowhere. A team's site comes before a local one.
func (tx *Tx) SiteURL() (string, error) {
	sites, err := tx.Sites()
	if err != nil || len(sites) == 0 {
		return "", err
	}
	shared := slices.IndexFunc(sites, func(site Site) bool { return !site.Local })
	return sites[max(shared, 0)].URL, nil
}

// PageURL returns the link to one of the pages, such as /drift, or "" if they are not served.
// A link is a convenience, so a damaged list of sites fails no call.
func (tx *Tx) PageURL(path string) string {
	site, err := tx.SiteURL()
	if err != nil || site == "" {
		return ""
	}
	return site + path
}
