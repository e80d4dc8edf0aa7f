// An agent may extend the network and tune the buckets and queues by itself.
// A human approves all else. Nobody may lift a bucket's block on public access.
import "list"

auto_approve: true

// What an agent may do to each type. A new bucket or queue is left out, because it can come
// with an access policy that its plan does not show yet.
_unattended: {
	aws_vpc: ["create", "update"]
	aws_subnet: ["create", "update"]
	aws_s3_bucket: ["update"]
	aws_sqs_queue: ["update"]
}

// These arguments of a bucket or a queue grant access, as IAM does.
_grants: ["acl", "grant", "policy"]

_blocks: ["block_public_acls", "block_public_policy", "ignore_public_acls", "restrict_public_buckets"]

changes: _
for c in changes if c.mode == "managed" if c.action != "record" && c.action != "move" {
	let everyday = [for type, actions in _unattended if type == c.type for action in actions {action}]
	let grants = [for name in _grants if list.Contains(c.changed, name) {name}]
	if !list.Contains(everyday, c.action) {
		require_approval: (c.addr): "would \(c.action) an \(c.type)"
	}
	if list.Contains(everyday, c.action) && len(grants) > 0 {
		require_approval: (c.addr): "changes who has access"
	}
	if c.type == "aws_s3_bucket_public_access_block" if c.after != null {
		for name in _blocks if c.after[name] != true {
			error("\(c.addr): \(name) must be true")
		}
	}
}
