// Package age reads durations and refresh ages.
package age
