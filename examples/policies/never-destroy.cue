// No object is deleted or replaced, whoever approves.

changes: _
for c in changes if c.mode == "managed" if c.action == "delete" || c.action == "replace" {
	error("\(c.addr): \(c.action) is not allowed")
}

// Forgetting destroys nothing, but takes the object out of this policy's reach.
for c in changes if c.action == "forget" {
	require_approval: (c.addr): "leaves an object unmanaged"
}
