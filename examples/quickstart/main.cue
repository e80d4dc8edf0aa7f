package quickstart

import (
	"pravo.dev/pravo"
	"pravo.dev/providers/plangate/builtin"
)

// The built-in provider needs no download and no credentials.
$builtin: builtin.#Provider

// A random id, drawn once. It is unknown until the first apply.
release: $builtin.#Resource.builtin_id & {bytes: 4}

// A reference is a dependency, so the file is written after the id exists.
config: $builtin.#Resource.builtin_file & {
	path: "app.conf"
	content: """
		release = \(release.hex)
		port = 8080

		"""
}

release_id: pravo.#Output & {value: release.hex}
