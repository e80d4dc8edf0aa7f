// What every environment has. CUE adds this file to each directory beneath it that has the same package.
package shop

import (
	"pravo.dev/pravo"
	"pravo.dev/providers/plangate/builtin"
)

// All that may differ between environments. A misspelt or missing setting is an error.
#Environment: {
	name!:    "dev" | "staging" | "prod"
	release!: string
	replicas: *1 | int & >=1 & <=3
	// A protected environment refuses to lose its database.
	protected: *false | bool
}

environment: #Environment

$builtin: builtin.#Provider

database: $builtin.#Resource.builtin_id & {
	$lifecycle: prevent_destroy: environment.protected
}

servers: {
	for i, zone in ["a", "b", "c"] if i < environment.replicas {
		(zone): $builtin.#Resource.builtin_file & {
			path: "out/server-\(zone).conf"
			content: """
				environment = \(environment.name)
				release = \(environment.release)
				database = \(database.hex)

				"""
		}
	}
}

release: pravo.#Output & {value: environment.release}
