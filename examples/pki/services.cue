package pki

_services: [string]: {
	port: int & >=1024 & <65536
	aliases: *[] | [...string]
}

_services: {
	api: {port: 8443, aliases: ["api.example.test"]}
	billing: port: 9443
	search: port:  7443
}
