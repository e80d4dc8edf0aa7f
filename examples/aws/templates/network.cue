// Package templates declares nothing by itself. A root gives each template its provider and its settings.
// These parameters are definitions (#name), since a hidden field (_name) cannot be set from another package.
package templates

// A VPC with one private subnet in each zone.
#Network: {
	#aws:  _
	#name: string
	#cidr: string

	// The address range of each zone's subnet.
	#zones: [string]: string

	vpc: #aws.#Resource.aws_vpc & {
		cidr_block: #cidr
		tags: Name: #name
	}

	for zone, range in #zones {
		subnets: (zone): #aws.#Resource.aws_subnet & {
			vpc_id:            vpc.id
			availability_zone: zone
			cidr_block:        range
			tags: Name: "\(#name)-\(zone)"
		}
	}
}
