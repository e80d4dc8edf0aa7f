package lang

import (
	"strings"
	"testing"
)

func TestNamesSecret(t *testing.T) {
	secret := "password adminPassword DB_PASS passphrase pw db_pwd secret_string token credentials apiKey " +
		"private_key_pem value_wo"
	plain := "name key public_key password_length cpwd two token_ttl secrets_dir"
	for names, want := range map[string]bool{secret: true, plain: false} {
		for name := range strings.FieldsSeq(names) {
			if NamesSecret(name) != want {
				t.Errorf("NamesSecret(%q) is not %t", name, want)
			}
		}
	}
}
