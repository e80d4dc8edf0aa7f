package functions_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/crypto/ssh"
)

// textFiles are what the calls in testdata read.
var textFiles = map[string]string{
	"a.txt":           "hello\r\nworld\n",
	"bom.txt":         "\ufeffmarked",
	"empty.txt":       "",
	".hidden.txt":     "hidden",
	"binary.bin":      "\xff\xfe\x00",
	"sub/b.txt":       "b",
	"sub/deep/c.json": "c",
	"greeting.tftpl":  "Hello, ${name}!\n%{ for x in list ~}\n- ${upper(x)}\n%{ endfor ~}\n",
	"value.tftpl":     "${value}",
	"outer.tftpl":     `${templatefile("value.tftpl", {value = value})}!`,
	"self.tftpl":      `${templatefile("self.tftpl", {})}`,
	"count.tftpl":     `${n} ${join("", [for m in range(n > 0 ? 1 : 0) : templatefile("count.tftpl", {n = n - 1})])}`,
	"broken.tftpl":    "${",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// disk is functions.Files on a real directory.
type disk string

// newDisk returns a directory with textFiles, an RSA key in three formats, and a ciphertext for that key.
func newDisk(t *testing.T) disk {
	d := disk(must(filepath.EvalSymlinks(t.TempDir())))
	for name, text := range textFiles {
		d.write(t, name, text)
	}
	key := must(rsa.GenerateKey(rand.Reader, 1024))
	for name, block := range map[string]*pem.Block{
		"pkcs1.pem":   {Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)},
		"pkcs8.pem":   {Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))},
		"openssh.pem": must(ssh.MarshalPrivateKey(key, "")),
	} {
		d.write(t, name, string(pem.EncodeToMemory(block)))
	}
	//nolint:staticcheck // It is the padding that rsadecrypt takes.
	ciphertext := must(rsa.EncryptPKCS1v15(rand.Reader, &key.PublicKey, []byte("a password")))
	d.write(t, "ciphertext", base64.StdEncoding.EncodeToString(ciphertext))
	return d
}

func (d disk) path(name string) string { return filepath.Join(string(d), name) }

func (d disk) write(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(d.path(name)), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(d.path(name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (d disk) ReadFile(name string) ([]byte, error) { return os.ReadFile(d.path(name)) }

func (d disk) Checksum(name, algorithm string) ([]byte, error) {
	data, err := d.ReadFile(name)
	sum := map[string]crypto.Hash{
		"md5": crypto.MD5, "sha1": crypto.SHA1, "sha256": crypto.SHA256, "sha512": crypto.SHA512,
	}[algorithm].New()
	sum.Write(data)
	return sum.Sum(nil), err
}

func (d disk) Exists(name string) (bool, error) {
	info, err := os.Stat(d.path(name))
	if err == nil && info.IsDir() {
		return false, errors.New("it is a directory")
	}
	return err == nil, nil
}

func (d disk) Glob(dir, pattern string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(d.path(dir)), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && doublestar.MatchUnvalidated(pattern, name) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
