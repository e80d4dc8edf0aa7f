// Package manual looks up the types of installed providers, and documents them in the root's language.
package manual
