// Package merge joins two sets of changes to one text.
//
// Changes to different lines are joined, even if the lines touch, and text that both sides add at one place is
// kept from both. Within a line, changes may be joined across a comma or a brace that is in no string or comment:
//
//	base     web: {size: 1, zone: "a"}
//	theirs   web: {size: 2, zone: "a"}
//	mine     web: {size: 1, zone: "b"}
//	merged   web: {size: 2, zone: "b"}
//
// A change stays in the block that it was made in, or else is a conflict. Blocks are found by indentation, and
// told apart by their first lines. Those that begin alike, as the elements of a list do, are matched by content.
package merge
