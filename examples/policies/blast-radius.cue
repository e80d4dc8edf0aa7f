// A small plan runs unattended, a larger one needs two people, and a huge one must be split.
// The blast radius counts the pending resources and all that depend on them.

let unattended = 5
let ceiling = 50

auto_approve: true

summary: _
if summary.blast_radius > unattended {
	require_approval: "blast radius": "\(summary.blast_radius) resources, and the budget is \(unattended)"
	min_approvals: 2
}
if summary.blast_radius > ceiling {
	error("the blast radius is \(summary.blast_radius), above \(ceiling); plan a part with only")
}
