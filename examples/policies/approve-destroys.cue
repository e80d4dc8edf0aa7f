// A human approves whatever destroys an object. Everything else runs unattended.

auto_approve: true

changes: _
for c in changes if c.mode == "managed" if c.action == "delete" || c.action == "replace" {
	require_approval: (c.addr): "destroys an object"
}
