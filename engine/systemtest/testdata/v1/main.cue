package estate

import "pravo.dev/providers/plangate/builtin"

$builtin: builtin.#Provider

release: $builtin.#Resource.builtin_id & {bytes: 8}
note: $builtin.#Resource.builtin_file & {path: "note.txt", content: "release \(release.hex)\n"}
