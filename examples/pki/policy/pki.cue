// Agents may add, renew and reconfigure services by themselves. A human approves
// everything else, and no private key file may be readable by others.
import (
	"list"
	"strings"
)

changes: [...{
	addr:   string
	type:   string
	action: string
	after:  _
	if (type == "local_file" || type == "local_sensitive_file") && action != "delete" {
		let secret = after.content.$sensitive != _|_ || after.content_base64.$sensitive != _|_ || after.sensitive_content.$sensitive != _|_
		if secret || type == "local_sensitive_file" || addr =~ "\\.key_file$" {
			after: file_permission: "0600"
		}
	}
}]

// What the rule in main.cue makes for a service: each name under svc.NAME, and its type.
_parts: {
	key:       "tls_private_key"
	request:   "tls_cert_request"
	cert:      "tls_locally_signed_cert"
	key_file:  "local_sensitive_file"
	cert_file: "local_file"
	config:    "local_file"
}

for c in changes if c.action != "record" {
	let ofService = list.Contains([for name, type in _parts {c.type == type && c.addr =~ "^svc\\.[^.]+\\.\(name)$"}], true)
	if c.addr =~ "^ca\\." {
		require_approval: (c.addr): "changes the certificate authority"
	}
	if c.addr !~ "^ca\\." && !ofService {
		require_approval: (c.addr): "is not part of a service"
	}
	if ofService && !list.Contains(["create", "update", "replace"], c.action) {
		require_approval: (c.addr): "retires, moves or imports part of a service"
	}
}

// A plan cannot show what a file will hold when that is not known yet, so a new key could
// pass for a certificate. An agent therefore adds only plain data, which can refer to nothing:
// labels, numbers, host names, brackets and comments.
_plainData: #"^\+([\s{}\[\],]|\w+:|\d+|"[\w.*-]*":?)*(//.*)?$"#

files: _
for f in files {
	let code = [for i, line in strings.Split(f.diff, "\n") if i >= 2 && line =~ "^\\+" && line !~ _plainData {line}]
	if f.path != "services.cue" || len(code) > 0 {
		require_approval: (f.path): "changes more than the list of services"
	}
}

auto_approve: true
