package lang

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// secretEndings are how the names of secrets end. A pattern would take a quarter of the time of a Sketch.
var secretEndings = func() []string {
	endings := []string{
		"pass", "password", "passwd", "passphrase", "_pw", "_pwd", "secret", "secret_string", "secret_value",
		"token", "credential", "credentials", "_wo",
	}
	for _, kind := range []string{"private", "secret", "access", "api", "master", "account"} {
		endings = append(endings, kind+"key", kind+"_key", kind+"key_pem", kind+"_key_pem")
	}
	return endings
}()

// NamesSecret reports whether a field's name, such as admin_password, says that a literal in it is a secret.
// A declaration is quoted whole, also where it declares providers and resources that the plan knows nothing of.
func NamesSecret(name string) bool {
	name = strings.ToLower(name)
	return name == "pw" || name == "pwd" ||
		slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// MayHoldSecret reports whether a file of data is one that nobody is shown: its name or its content says that it is
// a key or a secret, or it is not text. Examples are tls.key, db_password.txt and secrets/app.json.
func MayHoldSecret(name string, data []byte) bool {
	const largest = 1 << 20
	if slices.Contains([]string{".key", ".pem", ".p12", ".pfx", ".env"}, strings.ToLower(path.Ext(name))) {
		return true
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '/' || r == '.' || r == '-' }) {
		if NamesSecret(word) || NamesSecret(strings.TrimSuffix(word, "s")) || strings.EqualFold(word, "key") {
			return true
		}
	}
	isText := utf8.Valid(data) && bytes.IndexByte(data, 0) < 0
	return len(data) > largest || !isText || bytes.Contains(data, []byte("PRIVATE KEY"))
}

var (
	passwordInURL = regexp.MustCompile(`://[^/\s:@]*:[^@\s/${}]+@`)
	assignment    = regexp.MustCompile(`(\w+)["']?[ \t]*[=:][ \t]*["']?([^\s"'$%{\\][^\s"',]*)`)
	notASecret    = regexp.MustCompile(`(?i)^(true|false|yes|no|on|off|null|none|required|optional|\d{1,4})[;}]*$`)
)

// SpellsSecret reports whether a text has a password in a URL, or gives a value to a name that says it is secret.
//
//	api_token=9f8e7d   does, and so does STRIPE_KEY=sk_live_51H8xk2
//	password = ${x}    does not, and nor does require_password: false
func SpellsSecret(text string) bool {
	const shortestKey = 12
	if !strings.ContainsAny(text, "=:") {
		return false // Neither pattern can match, and most literals end here.
	}
	for _, found := range assignment.FindAllStringSubmatch(text, -1) {
		name, value := strings.ToLower(found[1]), found[2]
		isLongKey := strings.HasSuffix(name, "_key") && !strings.Contains(name, "public") && len(value) >= shortestKey
		if isLongKey || (NamesSecret(name) && !notASecret.MatchString(value)) {
			return true
		}
	}
	return passwordInURL.MatchString(text)
}
