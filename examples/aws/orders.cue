// What both environments have. CUE adds this file to dev and prod, which have the same package.
package orders

import (
	"example.com/orders/templates"
	"pravo.dev/pravo"
	"pravo.dev/providers/hashicorp/aws"
)

#Environment: {
	name!: "dev" | "prod"
	cidr!: string
	zones!: [string]: int
}

environment: #Environment

// Bucket names are global: choose a prefix of your own.
let prefix = "example-orders-\(environment.name)"

$aws: aws.#Provider & {
	$version: "~> 6.0"
	region:   "eu-west-1"
}

network: templates.#Network & {
	#aws:   $aws
	#name:  prefix
	#cidr:  environment.cidr
	#zones: environment.zones
}

uploads: templates.#Bucket & {
	#aws:       $aws
	#name:      "\(prefix)-uploads"
	#protected: environment.name == "prod"
}

worker: templates.#Worker & {
	#aws:    $aws
	#name:   "\(prefix)-worker"
	#bucket: uploads.store
}

queue_url: pravo.#Output & {value: worker.queue.url}
