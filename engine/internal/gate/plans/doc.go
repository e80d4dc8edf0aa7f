// Package plans follows a stored plan through its life: it is saved, shown and listed, approved or rejected, and run.
//
// Where a plan stands is decided by [Status] alone, a pure function. Whether an approval counts is
// decided by [Ballot.Weigh] alone. Looking at a plan writes nothing.
package plans
