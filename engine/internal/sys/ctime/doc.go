// Package ctime reads a file's change time, which moves on every write, even one that restores the modification time.
package ctime
