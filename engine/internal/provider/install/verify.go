package install

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"

	"github.com/plangate/plangate/engine/internal/model/fault"
)

var sumLine = regexp.MustCompile(`(?m)^([0-9a-fA-F]{64}) [ *]?(\S+\.zip)\r?$`)

// verifiedSums checks that the release's checksum file is signed and lists the offered archive.
// It returns the zh: hashes of every platform's archive, or none if nobody signed them.
func (r *registry) verifiedSums(ctx context.Context, a address, o *offer) ([]string, error) {
	sums, err := r.getLinked(ctx, o, o.SumsURL)
	if err != nil {
		return nil, err
	}
	var hashes []string
	listed := false
	for _, line := range sumLine.FindAllStringSubmatch(string(sums), -1) {
		hashes = append(hashes, "zh:"+strings.ToLower(line[1]))
		listed = listed || line[2] == o.Filename && strings.EqualFold(line[1], o.Sum)
	}
	switch {
	case !listed:
		return nil, untrusted("the registry's checksum of %q is not in the release's checksum file", o.Filename)
	case len(o.SigningKeys.Keys) > 0:
		return hashes, r.checkSignature(ctx, a, o, sums)
	case a.host != defaultHost:
		return nil, untrusted("%s gave no key to check its signature with", a.host)
	}
	r.warn(fmt.Sprintf("provider %s is not signed: the registry has no key for it, "+
		"so only its checksum was verified", a))
	return nil, nil
}

func (r *registry) checkSignature(ctx context.Context, a address, o *offer, sums []byte) error {
	signature, err := r.getLinked(ctx, o, o.SignatureURL)
	if err != nil {
		return err
	}
	var keyring openpgp.EntityList
	for _, key := range o.SigningKeys.Keys {
		// One key that cannot be read must not hide another that signed.
		if entities, err := openpgp.ReadArmoredKeyRing(strings.NewReader(key.Armor)); err == nil {
			keyring = append(keyring, entities...)
		}
	}
	_, err = openpgp.CheckDetachedSignature(keyring, bytes.NewReader(sums), bytes.NewReader(signature), nil)
	if errors.Is(err, pgperrors.ErrKeyExpired) || errors.Is(err, pgperrors.ErrSignatureExpired) {
		// The library reports expiry only of a signature that is otherwise good.
		r.warn(fmt.Sprintf("provider %s has a good signature, but it or its key has expired", a))
		return nil
	}
	if err != nil {
		return untrusted("the signature of its checksum file is not valid: %v", err)
	}
	return nil
}

func (r *registry) getLinked(ctx context.Context, o *offer, reference string) ([]byte, error) {
	link, err := o.link(reference)
	if err != nil {
		return nil, err
	}
	page, err := r.web.Get(ctx, link)
	if err != nil {
		return nil, unreachable(err)
	}
	return page.Body, nil
}

func untrusted(format string, args ...any) error {
	return fault.New(fault.ProviderError,
		"Nothing was installed. Try again; if it stays so, tell the provider's publisher.", format, args...)
}
