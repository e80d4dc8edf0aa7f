// A human approves any change to the permissions of a file, and a new file that others could write.
// A mode that is not known until apply needs approval too; no rule has to say so.

import "list"

auto_approve: true

// The attribute that holds the mode of each type of file. A type that is not listed is not guarded.
_modeOf: {
	builtin_file:         "mode"
	local_file:           "file_permission"
	local_sensitive_file: "file_permission"
}

changes: _
for c in changes if c.mode == "managed" if c.after != null
for type, mode in _modeOf if c.type == type {
	if c.before != null if list.Contains(c.changed, mode) {
		require_approval: (c.addr): "changes \(mode)"
	}
	if c.before == null if c.after[mode] != null if c.after[mode] =~ "[2367]$" {
		require_approval: (c.addr): "anyone could write the file"
	}
}
