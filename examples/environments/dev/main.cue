package shop

environment: {
	name:    "dev"
	release: "1.5.0"
}

// Only dev has this.
debug: $builtin.#Resource.builtin_file & {path: "out/debug.conf", content: "log = verbose\n"}
