// Package fault defines the one error object that every door reports.
package fault
