package shop

environment: {
	name:     "staging"
	release:  "1.5.0"
	replicas: 2
}
