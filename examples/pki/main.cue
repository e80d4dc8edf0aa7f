// A certificate authority, and a key, a certificate and a configuration file for each service.
package pki

import (
	"encoding/json"

	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/local"
	"pravo.dev/providers/hashicorp/tls"
)

$tls: tls.#Provider & {$version: "~> 4.0"}
$local: local.#Provider & {$version: "~> 2.5"}

_day: 24

ca: {
	key: $tls.#Resource.tls_private_key & {
		algorithm:   "ECDSA"
		ecdsa_curve: "P384"
		// Every certificate hangs on this key.
		$lifecycle: prevent_destroy: true
	}
	cert: $tls.#Resource.tls_self_signed_cert & {
		private_key_pem:       key.private_key_pem
		is_ca_certificate:     true
		validity_period_hours: 3650 * _day
		allowed_uses: ["cert_signing", "crl_signing"]
		subject: [{common_name: "Example Internal CA"}]
	}
	file: $local.#Resource.local_file & {
		filename:        "out/ca.pem"
		content:         cert.cert_pem
		file_permission: "0644"
	}
}

// The one rule: each entry of _services becomes six resources under svc.NAME.
for name, service in _services {
	svc: (name): {
		key: $tls.#Resource.tls_private_key & {algorithm: "ECDSA", ecdsa_curve: "P256"}
		request: $tls.#Resource.tls_cert_request & {
			private_key_pem: key.private_key_pem
			dns_names: ["\(name).internal", for alias in service.aliases {alias}]
			subject: [{common_name: "\(name).internal"}]
		}
		cert: $tls.#Resource.tls_locally_signed_cert & {
			cert_request_pem:      request.cert_request_pem
			ca_private_key_pem:    ca.key.private_key_pem
			ca_cert_pem:           ca.cert.cert_pem
			validity_period_hours: 90 * _day
			early_renewal_hours:   30 * _day
			allowed_uses: ["digital_signature", "server_auth"]
			// Read daily, so that an ordinary plan notices when renewal is due.
			$lifecycle: refresh: "1d"
		}
		key_file: $local.#Resource.local_sensitive_file & {
			filename:        "out/\(name)/key.pem"
			content:         key.private_key_pem
			file_permission: "0600"
		}
		cert_file: $local.#Resource.local_file & {
			filename:        "out/\(name)/cert.pem"
			content:         cert.cert_pem
			file_permission: "0644"
		}
		config: $local.#Resource.local_file & {
			filename:        "out/\(name)/config.json"
			file_permission: "0644"
			content: json.Marshal({
				listen:      ":\(service.port)"
				certificate: cert_file.filename
				private_key: key_file.filename
				authority:   ca.file.filename
				expires:     cert.validity_end_time
			})
		}
	}
}

ca_certificate: pravo.#Output & {value: ca.cert.cert_pem, description: "The certificate that clients trust"}
