package estate

import (
	"strings"

	"pravo.dev/pravo"
	"pravo.dev/providers/plangate/builtin"
)

$builtin: builtin.#Provider

// Each tag changes its own resources, so that the plans that were made with them do not stale each other.
channel: *"stable" | string @tag(channel)
banner:  *"hello" | string  @tag(banner)

#Service: {
	_name: string
	_port: int & >1024
	key: $builtin.#Resource.builtin_id & {bytes: 4, keepers: "channel": channel}
	conf: $builtin.#Resource.builtin_file & {
		path:    "out/\(_name).conf"
		content: "\(strings.ToUpper(_name)) \(_port) \(channel) \(key.hex)\n"
	}
}

svc: _
for name, port in {api: 8000, "web-1": 9000} {
	svc: (name): #Service & {_name: name, _port: port}
}

stamp: $builtin.#Resource.builtin_id & {bytes: 8, keepers: "banner": banner}
motd: $builtin.#Resource.builtin_file & {path: "out/motd", content: "\(banner) \(stamp.hex)\n"}

password: $builtin.#Resource.builtin_id & {bytes: 16}
login: pravo.#Output & {value: "admin:\(password.hex)", sensitive: true}
digests: pravo.#Output & {value: [for s in svc {s.conf.sha256}]}
