// Agents may add, renew and reconfigure services by themselves. A human approves whatever
// touches the authority or retires a service, and no private key file may be readable by others.
changes: [...{
	addr:   string
	type:   string
	action: string
	if type == "local_sensitive_file" && action != "delete" {
		after: file_permission: "0600"
	}
}]

for c in changes if c.action != "record" {
	if c.addr =~ "^ca\\." {
		require_approval: (c.addr): "changes the certificate authority"
	}
	if c.addr !~ "^ca\\." && c.action == "delete" {
		require_approval: (c.addr): "retires part of a service"
	}
}

auto_approve: true
