// Package manual looks up the types of installed providers, and documents them for a reader who writes CUE.
package manual
