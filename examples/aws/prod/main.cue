package orders

environment: {
	name: "prod"
	cidr: "10.20.0.0/16"
	zones: {"eu-west-1a": "10.20.0.0/24", "eu-west-1b": "10.20.1.0/24"}
}

worker: queue: visibility_timeout_seconds: 300
