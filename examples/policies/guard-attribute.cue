// A human approves any change to the permissions of a file, and a new file that others could write.
// A mode that is not known until apply needs approval too; no rule has to say so.

import "list"

auto_approve: true

changes: _
for c in changes if c.mode == "managed" if c.type == "local_file" if c.after != null {
	if c.before != null if list.Contains(c.changed, "file_permission") {
		require_approval: (c.addr): "changes file_permission"
	}
	if c.before == null if c.after.file_permission =~ "[2367]$" {
		require_approval: (c.addr): "anyone could write the file"
	}
}
