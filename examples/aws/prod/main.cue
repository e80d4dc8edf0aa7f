package orders

environment: {
	name: "prod"
	cidr: "10.20.0.0/16"
	zones: {"eu-west-1a": 0, "eu-west-1b": 1}
}

worker: queue: visibility_timeout_seconds: 300
