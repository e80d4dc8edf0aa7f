// Package templates declares nothing by itself. A root gives each template its provider and its settings.
// These parameters are definitions (#name), since a hidden field (_name) cannot be set from another package.
package templates

import "pravo.dev/pravo/cidr"

// A VPC with one private subnet in each zone.
#Network: {
	#aws:  _
	#name: string
	#cidr: string

	// The number of each zone's subnet: in 10.20.0.0/16, number 1 is 10.20.1.0/24.
	// A zone keeps its number, so adding or dropping one moves no other.
	#zones: [string]: int

	vpc: #aws.#Resource.aws_vpc & {
		cidr_block: #cidr
		tags: Name: #name
	}

	for zone, n in #zones {
		subnets: (zone): #aws.#Resource.aws_subnet & {
			vpc_id:            vpc.id
			availability_zone: zone
			cidr_block:        (cidr.#Subnet & {prefix: #cidr, newbits: 8, netnum: n}).out
			tags: Name: "\(#name)-\(zone)"
		}
	}
}
