package modules

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"

	"github.com/plangate/plangate/engine/internal/lang/hcl/hclfiles"
	"github.com/plangate/plangate/engine/internal/sys/web"
)

var (
	locationTag      = regexp.MustCompile(`(?is)<meta\s[^>]*name=["']terraform-get["'][^>]*>`)
	contentAttribute = regexp.MustCompile(`(?is)content=["']([^"']*)["']`)
)

// archiveLink is a Web source without the parameters that are meant for us.
type archiveLink struct {
	url *url.URL
	// format is empty for a page that names another source.
	format   string
	checksum string
}

func parseLink(source hclfiles.Source) (archiveLink, error) {
	parsed, err := url.Parse(source.Address)
	if err != nil {
		return archiveLink{}, errors.New("its source is a malformed URL")
	}
	query := parsed.Query()
	link := archiveLink{url: parsed, format: formatOf(parsed.Path), checksum: query.Get("checksum")}
	if query.Has("archive") {
		link.format = query.Get("archive")
	}
	// A signed URL is sent as it is written.
	if query.Has("archive") || query.Has("checksum") {
		query.Del("archive")
		query.Del("checksum")
		parsed.RawQuery = query.Encode()
	}
	return link, nil
}

// client sends no registry's token: OpenTofu sends none for a package either.
func (s *Store) client() *web.Client {
	client := web.New(s.Transport, "", s.Progress)
	client.AllowPlain = true
	return client
}

// follow goes from a page that only names a module's source to that source.
func (s *Store) follow(ctx context.Context, source hclfiles.Source) (hclfiles.Source, error) {
	const mostPages = 10
	for range mostPages {
		if source.Kind != hclfiles.Web {
			return source, nil
		}
		link, err := parseLink(source)
		if err != nil || link.format != "" {
			return source, err
		}
		link.url.RawQuery = strings.TrimPrefix(link.url.RawQuery+"&terraform-get=1", "&")
		page, err := s.client().Get(ctx, link.url)
		if err != nil {
			return source, err
		}
		location := page.Header.Get(locationHeader)
		if tag := contentAttribute.FindSubmatch(locationTag.Find(page.Body)); tag != nil && location == "" {
			location = html.UnescapeString(string(tag[1]))
		}
		source, err = redirected(source, page.URL, location)
		if err != nil {
			return source, err
		}
	}
	return source, fmt.Errorf("its source leads from one page to another more than %d times", mostPages)
}

func (s *Store) fetchArchive(ctx context.Context, source hclfiles.Source, dir string) error {
	link, err := parseLink(source)
	if err != nil {
		return err
	}
	wanted, isSHA256 := strings.CutPrefix(link.checksum, "sha256:")
	if link.checksum != "" && !isSHA256 {
		return errors.New("its checksum must be written as sha256:HEX")
	}
	archive := dir + ".archive"
	sum, err := s.client().Download(ctx, link.url, archive, source.Shown())
	if err != nil {
		return err
	}
	if isSHA256 && !strings.EqualFold(sum, wanted) {
		return fmt.Errorf("the download has the checksum sha256:%s, which is not the one in its source", sum)
	}
	return unpack(dir, archive, link.format)
}
