package engine_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/plangate/plangate/engine"
	"github.com/plangate/plangate/engine/enginetest"
)

func TestPKIExampleIssuesValidCertificatesUnderItsPolicy(t *testing.T) {
	t.Parallel()
	e := &estate{t: t, dir: t.TempDir()}
	e.must(os.CopyFS(e.dir, os.DirFS(filepath.Join("..", "examples", "pki"))))
	e.options = engine.Options{Root: e.dir, Home: t.TempDir(), PluginDir: enginetest.PluginDir(t)}
	e.Engine = e.open()
	_, err := e.Init(t.Context(), operator, engine.InitRequest{})
	e.must(err)
	e.apply(e.plan(engine.PlanRequest{}))

	pair, err := tls.X509KeyPair([]byte(e.read("out/api/cert.pem")), []byte(e.read("out/api/key.pem")))
	e.must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(e.read("out/ca.pem")))
	_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "api.example.test"})
	e.must(err)

	e.options.Policies = []string{"policy/pki.cue"}
	served := e.open()
	propose := func(file, old, replacement string) (*engine.Document, error) {
		text := strings.Replace(e.read(file), old, replacement, 1)
		return served.Plan(t.Context(), engine.Caller{Actor: operator.Actor}, engine.PlanRequest{Inputs: engine.Inputs{Files: map[string]*string{file: &text}}})
	}
	const (
		list   = "_services: {"
		public = `$local.#Resource.local_file & {filename: "out/k.pem", file_permission: "0644", `
		newKey = "svc: x: key: $tls.#Resource.tls_private_key & {algorithm: \"ED25519\"}\n"
	)
	keyFile := regexp.MustCompile(`(?s)local_sensitive_file.*"0600"`).FindString(e.read("main.cue"))
	for _, edit := range []struct {
		file, old, replacement string
		want                   engine.Decision
	}{
		{"services.cue", "billing:", "mail: port: 2525\n\tbilling:", engine.DecisionAllow},
		{"services.cue", "api.example.test", "www.example.test", engine.DecisionAllow},
		{"services.cue", "billing: port: 9443", "", engine.DecisionNeedsApproval},
		{"main.cue", "Example Internal CA", "Another CA", engine.DecisionNeedsApproval},
		{"main.cue", `"0600"`, `"0644"`, engine.DecisionDeny},
		{"services.cue", "9443", "9444", engine.DecisionAllow},
		{"main.cue", keyFile, strings.NewReplacer("local_sensitive_file", "local_file", "0600", "0644").Replace(keyFile), engine.DecisionDeny},
		{"services.cue", list, "k: " + public + "content: ca.key.private_key_pem}\n" + list, engine.DecisionDeny},
		{"services.cue", list, "k: " + public + `source: "out/api/key.pem"}` + "\n" + list, engine.DecisionNeedsApproval},
		{"services.cue", list, newKey + "svc: x: cert_file: " + public + "content: svc.x.key.private_key_pem}\n" + list, engine.DecisionNeedsApproval},
	} {
		doc, err := propose(edit.file, edit.old, edit.replacement)
		if e.must(err); doc.Verdict.Decision != edit.want {
			t.Errorf("%q in place of %q: %+v, want %s", edit.replacement, edit.old, doc.Verdict, edit.want)
		}
	}
	_, err = propose("main.cue", "P384", "P521")
	expectError(t, err, engine.Forbidden, "prevent_destroy")
}
