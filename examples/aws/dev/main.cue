package orders

environment: {
	name: "dev"
	cidr: "10.10.0.0/16"
	zones: "eu-west-1a": 0
}
