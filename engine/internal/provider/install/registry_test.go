package install

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/plangate/plangate/engine/internal/sys/web"
)

func TestMain(m *testing.M) {
	web.FirstPause = time.Millisecond
	os.Exit(m.Run())
}

const otherPlatformSum = "1111111111111111111111111111111111111111111111111111111111111111"

var demo = Request{Source: "registry.test/acme/demo"}

// publisher signs releases with a key made a day ago.
type publisher struct {
	key    *openpgp.Entity
	config *packet.Config
}

func newPublisher(t *testing.T, lifetime time.Duration) publisher {
	yesterday := time.Now().Add(-24 * time.Hour)
	config := &packet.Config{
		Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: uint32(lifetime.Seconds()), Time: func() time.Time { return yesterday },
	}
	key, err := openpgp.NewEntity("Acme", "", "", config)
	check(t, err)
	return publisher{key, config}
}

func (p publisher) sign(t *testing.T, data []byte) []byte {
	var signature bytes.Buffer
	check(t, openpgp.DetachSign(&signature, p.key, bytes.NewReader(data), p.config))
	return signature.Bytes()
}

func (p publisher) armor(t *testing.T) string {
	var text strings.Builder
	w, err := armor.Encode(&text, openpgp.PublicKeyType, nil)
	check(t, err)
	check(t, errors.Join(p.key.Serialize(w), w.Close()))
	return text.String()
}

// release is acme/demo 1.2.0 as a registry serves it.
type release struct {
	archive, sums, signature []byte
	sum, downloadURL         string
	keys                     []string
	// faults answer the first requests for the archive.
	faults []http.HandlerFunc
}

func newRelease(t *testing.T, by publisher, entries ...entry) *release {
	r := &release{archive: archiveOf(t, append(entries, entry{name: programName + "_v1.2.0", content: "1.2.0"})...)}
	r.sum = fmt.Sprintf("%x", sha256.Sum256(r.archive))
	r.sums = fmt.Appendf(nil, "%s  demo.zip\n%s  other.zip\n", r.sum, otherPlatformSum)
	r.signature, r.keys, r.downloadURL = by.sign(t, r.sums), []string{by.armor(t)}, "/moved?token=hunter2"
	return r
}

func (r *release) handler() http.Handler {
	mux := http.NewServeMux()
	serve := func(path string, body []byte) {
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	}
	keys := []json.RawMessage{}
	for _, key := range r.keys {
		keys = append(keys, fmt.Appendf(nil, `{"ascii_armor": %q}`, key))
	}
	keyList, _ := json.Marshal(keys)
	serve("/.well-known/terraform.json", []byte(`{"providers.v1": "../v1/"}`))
	serve("/v1/acme/demo/versions", fmt.Appendf(nil, `{"warnings": ["It has moved to acme/better."], "versions": [
		{"version": "1.0.0"}, {"version": "1.2.0", "protocols": ["5.0"], "platforms": [{"os": %q, "arch": %q}]},
		{"version": "1.3.0", "protocols": ["7.0"]}, {"version": "1.4.0", "platforms": [{"os": "plan9", "arch": "arm"}]},
		{"version": "2.0.0-beta1"}, {"version": "../../escape"}]}`, runtime.GOOS, runtime.GOARCH))
	serve("/v1/acme/demo/1.2.0/download/"+runtime.GOOS+"/"+runtime.GOARCH, fmt.Appendf(nil, `{
		"filename": "demo.zip", "download_url": %q, "shasum": %q, "shasums_url": "/sums",
		"shasums_signature_url": "../../sums.sig", "signing_keys": {"gpg_public_keys": %s}}`, r.downloadURL, r.sum, keyList))
	serve("/sums", r.sums)
	serve("/v1/acme/demo/1.2.0/sums.sig", r.signature)
	mux.Handle("/moved", http.RedirectHandler("/demo.zip", http.StatusFound))
	var mu sync.Mutex
	mux.HandleFunc("/demo.zip", func(w http.ResponseWriter, request *http.Request) {
		mu.Lock()
		answer := func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(r.archive) }
		if len(r.faults) > 0 {
			answer, r.faults = r.faults[0], r.faults[1:]
		}
		mu.Unlock()
		answer(w, request)
	})
	return mux
}

// serve returns a site whose every connection, whatever host it names, goes to the release on loopback.
func (r *release) serve(t *testing.T) *site { return serveHandler(t, r.handler()) }

func serveHandler(t *testing.T, handler http.Handler) *site {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	transport := server.Client().Transport.(*http.Transport)
	transport.TLSClientConfig.ServerName = "127.0.0.1"
	transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	s := newSite(t)
	s.Mirror, s.Transport = "", transport
	return s
}

func cut(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Length", "1000")
	_, _ = w.Write([]byte("PK"))
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func TestRegistryInstallsTheNewestReleaseThatRunsHere(t *testing.T) {
	r := newRelease(t, newPublisher(t, 0), entry{name: "docs/LICENSE", content: "free"})
	s := r.serve(t)
	pin := s.install(demo, Pin{}, "1.2.0")
	if pin.Version != "1.2.0" || len(pin.Hashes) != 3 || !strings.HasPrefix(pin.Hashes[0], "h1:") ||
		!slices.Contains(pin.Hashes, "zh:"+r.sum) || !slices.Contains(pin.Hashes, "zh:"+otherPlatformSum) {
		t.Errorf("pin = %+v", pin)
	}
	s.wantMessage("Downloading registry.test/acme/demo 1.2.0")

	s.messages = nil
	s.install(demo, pin, "1.2.0")
	if len(s.messages) > 0 {
		t.Errorf("an installed provider was fetched again: %q", s.messages)
	}
}

func TestARegistrysWarningsArePassedOnOnce(t *testing.T) {
	for _, pin := range []Pin{{}, {Version: "1.2.0"}} {
		s := newRelease(t, newPublisher(t, 0)).serve(t)
		s.install(demo, pin, "1.2.0")
		const warning = "the registry says of provider registry.test/acme/demo: It has moved to acme/better."
		if strings.Count(fmt.Sprint(s.messages), warning) != 1 {
			t.Errorf("with the pin %+v it said %q", pin, s.messages)
		}
	}
}

func TestALockFileFromAnotherPlatformHolds(t *testing.T) {
	r := newRelease(t, newPublisher(t, 0))
	pin := r.serve(t).install(demo, Pin{Version: "1.2.0", Hashes: []string{"h1:other", "zh:" + r.sum}, Schema: "kept"}, "1.2.0")
	if !slices.Contains(pin.Hashes, "h1:other") || pin.Schema != "kept" {
		t.Errorf("pin = %+v", pin)
	}
}

func TestARepublishedReleaseDoesNotPassForThePinnedOne(t *testing.T) {
	s := newRelease(t, newPublisher(t, 0)).serve(t)
	s.refuse(demo, Pin{Version: "1.2.0", Hashes: []string{"h1:old", "zh:" + otherPlatformSum}}, "matches none of the hashes")
	s.wantNoFiles()
}

func TestRegistryRefuses(t *testing.T) {
	acme, stranger, expired := newPublisher(t, 0), newPublisher(t, 0), newPublisher(t, time.Hour)
	holding := func(e entry) func(*release) { return func(r *release) { *r = *newRelease(t, acme, e) } }
	for name, c := range map[string]struct {
		spoil func(*release)
		want  string
	}{
		"a bad sum":                {func(r *release) { r.archive = append(r.archive, 0) }, "not the published one"},
		"a sum that is not listed": {func(r *release) { r.sum = otherPlatformSum }, "not in the release's checksum file"},
		"edited sums":              {func(r *release) { r.sums = append(r.sums, '\n') }, "signature of its checksum file is not valid"},
		"a stranger's signature":   {func(r *release) { r.signature = stranger.sign(t, r.sums) }, "signature of its checksum file is not valid"},
		"an empty signature":       {func(r *release) { r.signature = nil }, "signature of its checksum file is not valid"},
		"an unreadable key":        {func(r *release) { r.keys = []string{"junk"} }, "signature of its checksum file is not valid"},
		"no key":                   {func(r *release) { r.keys = nil }, "gave no key"},
		"a bad signature by an expired key": {
			func(r *release) { r.keys, r.signature = []string{expired.armor(t)}, expired.sign(t, nil) }, "is not valid",
		},
		"a download that is always cut": {func(r *release) { r.faults = slices.Repeat([]http.HandlerFunc{cut}, web.Attempts) }, "unexpected EOF"},
		"a refusal, at once":            {func(r *release) { r.faults = []http.HandlerFunc{status(http.StatusForbidden)} }, "403 Forbidden"},
		"a plain link":                  {func(r *release) { r.downloadURL = "http://registry.test/demo.zip" }, "does not use HTTPS"},
		"a redirect to a plain link": {
			func(r *release) {
				r.faults = []http.HandlerFunc{http.RedirectHandler("http://registry.test/", http.StatusFound).ServeHTTP}
			}, "does not use HTTPS",
		},
		"a path that climbs out":  {holding(entry{name: "../../../escape"}), "outside the package's folder"},
		"a path with backslashes": {holding(entry{name: `..\escape`}), "outside the package's folder"},
		"an absolute path":        {holding(entry{name: t.TempDir() + "/escape"}), "outside the package's folder"},
		"a link":                  {holding(entry{name: "link", content: "..", mode: fs.ModeSymlink}), "is a link"},
		"a name used twice":       {holding(entry{name: programName + "_v1.2.0"}), "archive was refused"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRelease(t, acme)
			c.spoil(r)
			s := r.serve(t)
			_, _, err := s.Installer.install(t.Context(), demo, Pin{})
			wantFault(t, err, c.want)
			s.wantNoFiles()
			if said := fmt.Sprint(err, s.messages); strings.Contains(said, "hunter2") {
				t.Errorf("the link's token was shown: %s", said)
			}
		})
	}
}

func TestRegistryNamesWhatItDoesNotHave(t *testing.T) {
	s := newRelease(t, newPublisher(t, 0)).serve(t)
	s.refuse(Request{Source: "registry.test/acme/nope"}, Pin{}, "registry.test has no provider acme/nope")
	s.refuse(Request{Source: demo.Source, Constraints: []string{"> 3"}}, Pin{}, "the newest are 2.0.0-beta1, 1.2.0, 1.0.0")
	s.refuse(demo, Pin{Version: "0.1.0"}, "does not have it for "+platform)
}

func TestRegistryRetriesACutDownloadAndABusyServer(t *testing.T) {
	r := newRelease(t, newPublisher(t, 0))
	r.faults = []http.HandlerFunc{cut, status(http.StatusServiceUnavailable), status(http.StatusTooManyRequests)}
	s := r.serve(t)
	s.install(demo, Pin{}, "1.2.0")
	s.wantMessage("again: unexpected EOF")
}

func TestRegistryRetriesAStalledDownload(t *testing.T) {
	defer func(old time.Duration) { web.StallLimit = old }(web.StallLimit)
	web.StallLimit = time.Second
	r := newRelease(t, newPublisher(t, 0))
	r.faults = []http.HandlerFunc{func(w http.ResponseWriter, request *http.Request) {
		cut(w, request)
		w.(http.Flusher).Flush()
		<-request.Context().Done()
	}}
	s := r.serve(t)
	s.install(demo, Pin{}, "1.2.0")
	s.wantMessage("stopped sending")
}

func TestACancelledDownloadLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newRelease(t, newPublisher(t, 0))
	r.faults = []http.HandlerFunc{func(w http.ResponseWriter, request *http.Request) {
		cut(w, request)
		cancel()
	}}
	s := r.serve(t)
	if _, _, err := s.Installer.install(ctx, demo, Pin{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
	s.wantNoFiles()
}

func TestAnExpiredKeyIsAWarning(t *testing.T) {
	s := newRelease(t, newPublisher(t, time.Hour)).serve(t)
	s.install(demo, Pin{}, "1.2.0")
	s.wantMessage("has expired")
}

func TestOnlyTheDefaultRegistryMayServeAnUnsignedRelease(t *testing.T) {
	r := newRelease(t, newPublisher(t, 0))
	r.keys = nil
	s := r.serve(t)
	if pin := s.install(Request{Source: "acme/demo"}, Pin{}, "1.2.0"); slices.Contains(pin.Hashes, "zh:"+otherPlatformSum) {
		t.Errorf("an unsigned checksum was pinned: %+v", pin)
	}
	s.wantMessage("is not signed")
}
