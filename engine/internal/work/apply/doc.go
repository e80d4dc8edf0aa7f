// Package apply runs the gate's tickets, and journals each step.
//
// It is the only package that asks a provider to change anything. Each node is evaluated
// again from the planned source and planned again, and goes ahead only if every value
// that the plan knew still holds.
package apply
