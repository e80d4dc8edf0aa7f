// A human approves whatever destroys an object or forgets one. Everything else runs unattended.

auto_approve: true

changes: _
for c in changes if c.mode == "managed" if c.action == "delete" || c.action == "replace" {
	require_approval: (c.addr): "destroys an object"
}

// A tool's plan that forgets always needs approval. This also covers the command line.
for c in changes if c.action == "forget" {
	require_approval: "forget \(c.addr)": "leaves an object unmanaged"
}
