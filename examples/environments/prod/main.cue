package shop

environment: {
	name:      "prod"
	release:   "1.4.2"
	replicas:  3
	protected: true
}
