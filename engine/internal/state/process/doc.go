// Package process identifies a process so that another can later tell whether it has died.
package process
